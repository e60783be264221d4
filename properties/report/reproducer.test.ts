import { expect, test } from 'vitest';
import { findingOf } from '../runner/finding.js';
import { traceOf } from '../script.testing.js';
import { VERSION } from '../version.js';
import { reproducer } from './reproducer.js';

const BREAKOUT = 'x\nCHECKPOINT;\rCHECKPOINT;\n-- @crash\n\\timing\u2028*/ @crash';

test('a reproducer opens with version, target, expected and observed', async () => {
  const trace = await traceOf('SELECT 1;');
  const finding = findingOf({
    property: 'outcome',
    index: 0,
    operation: trace.operations[0],
    expected: { kind: 'rows', rows: [['1']] },
    observed: { kind: 'rows', rows: [[null], [null]] },
  });
  expect(reproducer({ trace, finding }, 'pglite').split('\n\n')[0]).toBe(
    `-- version:  bulkcheck ${VERSION}
-- target:   pglite
-- failure:  outcome/select/wrong-rows
-- at:       operation 1: SELECT 1
-- expected: 1 row
-- observed: 2 rows
-- missing:  ["1"]
-- extra:    [null]
-- extra:    [null]`,
  );
});

test.each([
  { kind: 'exception', message: BREAKOUT },
  { kind: 'error', sqlstate: BREAKOUT },
  { kind: 'rows', rows: [[BREAKOUT]] },
] as const)('no text in an observed $kind escapes the comments', async (observed) => {
  const trace = await traceOf(`SELECT '${BREAKOUT}';`);
  const expected = { kind: 'rows', rows: [['\n@crash']] } as const;
  const [operation] = trace.operations;
  const finding = findingOf({ property: 'outcome', index: 0, operation, expected, observed });
  const sql = reproducer({ trace, finding }, BREAKOUT);
  for (const line of sql.split('\n\n')[0]?.split(/[\n\r\u2028]/) ?? []) {
    expect(line).toMatch(/^-- [a-z]+: /);
  }
  expect(await traceOf(sql)).toEqual(trace);
});
