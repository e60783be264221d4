/** The suite has teeth: an ordinary campaign finds each planted bug and makes it readable. */
import assert from 'node:assert';
import { expect, inject, test } from 'vitest';
import { bulkcheck } from '../cli/bulkcheck.testing.js';
import type { Summary } from '../report/summary.js';
import { scratchDirectory } from '../script.testing.js';
import { SEED } from '../suite.testing.js';
import { PLANTED_BUGS } from './bugs.js';
import { plant } from './plant.js';

test.each(PLANTED_BUGS)('$name is found, shrunk, saved and replayed', (bug) => {
  const buggy = scratchDirectory();
  plant(bug, inject('packageRoot'), buggy);

  const campaign = bulkcheck(['run', '--seed', SEED, '--traces', '200', '--json'], buggy);
  expect(campaign.status, campaign.stderr).toBe(1);
  const summary: Summary = JSON.parse(campaign.stdout);
  const [failure] = summary.failures;
  assert(failure);
  expect(failure.operations).toBeLessThanOrEqual(6);
  expect(campaign.stderr).toContain(`bulkcheck replay --target impl ${failure.sql}`);

  const files = [failure.trace, failure.sql];
  const replay = bulkcheck(['replay', '--json', ...files], buggy);
  expect(replay.status, replay.stderr).toBe(1);
  const [fromJson, fromSql] = JSON.parse(replay.stdout).failures;
  expect(fromJson).toMatchObject({ signature: failure.signature, trace: failure.trace });
  expect(fromSql).toEqual({ ...fromJson, trace: failure.sql });

  const again = bulkcheck(['shrink', failure.sql, '--json'], buggy);
  expect(again.status, again.stderr).toBe(1);
  expect(JSON.parse(again.stdout).failures).toMatchObject([{ signature: failure.signature }]);

  // The bug is to blame, not the trace.
  expect(bulkcheck(['replay', ...files.map((file) => `${buggy}/${file}`)]).status).toBe(0);
});
