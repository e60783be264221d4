/** A trace that passes as it stands gives away each of these bugs under `crash`. */
import { expect, inject, test } from 'vitest';
import { bulkcheck } from '../cli/bulkcheck.testing.js';
import { scratchDirectory, scratchFile } from '../script.testing.js';
import { CRASH_BUGS } from './bugs.js';
import { plant } from './plant.js';

const SCRIPT = `
  CREATE TABLE t AS SELECT 1 AS k;
  CHECKPOINT;
  INSERT INTO t VALUES (2);
  CHECKPOINT;`;

test('the engine as it is passes at every boundary', () => {
  const { status, stdout } = bulkcheck(['crash', scratchFile('load.sql', SCRIPT), '--json']);
  expect(status).toBe(0);
  const { boundaries, crashStates, faultRuns, failures } = JSON.parse(stdout);
  expect(failures).toEqual([]);
  expect(Math.min(boundaries, crashStates, faultRuns)).toBeGreaterThan(10);
});

test('a search needs the simulated disk', () => {
  const { status, stderr } = bulkcheck(['run', '--target', 'model', '--crash-states', '1']);
  expect([status, stderr]).toEqual([2, expect.stringContaining('use --target impl')]);
});

test.each(CRASH_BUGS)('$name is found, and saved as a trace that replays', (bug) => {
  const buggy = scratchDirectory();
  plant(bug, inject('packageRoot'), buggy);
  const script = scratchFile('load.sql', SCRIPT);

  const search = bulkcheck(['crash', script, '--json'], buggy);
  expect(search.status, search.stderr).toBe(1);
  const [{ signature, operations, trace, sql }] = JSON.parse(search.stdout).failures;
  expect(operations).toBeLessThanOrEqual(5);

  const replay = bulkcheck(['replay', '--json', script, trace, sql], buggy);
  expect(JSON.parse(replay.stdout).failures).toMatchObject([
    { signature, trace },
    { signature, trace: sql },
  ]);
});
