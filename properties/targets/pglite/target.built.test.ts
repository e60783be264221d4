/** The server's thread runs compiled JavaScript, so these tests point it at the build. */
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, inject, test } from 'vitest';
import { Model } from '../../../model/model.js';
import { generateTrace } from '../../../traces/generate/generate.js';
import { checkTrace } from '../../runner/check.js';
import { traceOf } from '../../script.testing.js';
import { SEED } from '../../suite.testing.js';
import { PgliteTarget } from './target.js';

const script = pathToFileURL(
  join(inject('packageRoot'), 'dist/properties/targets/pglite/worker.js'),
);
const target = new PgliteTarget(script);
afterAll(() => target.close());

test.each([0, 1, 2, 3, 4])('PostgreSQL agrees with the model on trace %d', async (index) => {
  const profile = { limits: 'postgres' } as const;
  const trace = generateTrace({ seed: SEED, index, profile, newOracle: () => new Model() });
  expect((await checkTrace(trace, target)).finding).toBeUndefined();
});

test('a crash keeps what was committed and nothing else, and values arrive as text', async () => {
  const trace =
    await traceOf(`CREATE TABLE t AS SELECT 9223372036854775807 AS n, true AS b, 'é' AS s;
BEGIN;
COPY t FROM STDIN;
1\tf\t\\N
\\.
-- @crash`);
  const { steps, finding } = await checkTrace(trace, target);
  expect(finding).toBeUndefined();
  expect(steps.at(-1)?.outcome).toEqual({
    kind: 'rows',
    rows: [['9223372036854775807', 't', 'é']],
  });
});
