import { expect, test } from 'vitest';
import { traceOf } from '../script.testing.js';
import { describeFailure } from './failure.js';
import { junitReport } from './junit.js';
import { reportOn } from './report.testing.js';

test('a failure shows its steps with the diverging one marked, the rows that differ, and one command', async () => {
  const { failure, subject } = await reportOn(await traceOf('CHECKPOINT; SELECT 1;'), '\x1b[2J');
  expect(describeFailure(failure, subject)).toBe(`Shrunk to 2 operations:

    1  CHECKPOINT;
>   2  SELECT 1;

  failure:  outcome/select/wrong-rows
  at:       operation 2: SELECT 1
  expected: 1 row
  observed: 1 row
  rows:     - only expected, + only observed
            - ["1"]
            + ["\\u001b[2J"]

Saved as out/f.json and .sql. To replay it:
  bulkcheck replay --target model out/f.sql
`);
});

test('the diverging step is shown however long the trace is', async () => {
  const rows = '1\n'.repeat(100);
  const trace = await traceOf(`${'CHECKPOINT;'.repeat(99)} COPY t FROM STDIN;\n${rows}\\.\n`);
  const { failure, subject } = await reportOn(trace, '');
  const text = describeFailure(failure, subject);
  expect(text).toMatch(/… 75 earlier operations\n[^]*\n> 100  COPY t[^]*\n> +… 91 lines\n/);
  expect(text.split('\n').length).toBeLessThan(60);
});

test('JUnit fails on news, skips what is known, and calls an interrupted campaign an error', async () => {
  const { report, failure } = await reportOn(await traceOf('SELECT 1;'), '');
  const known = { ...failure, baseline: { result: 'same' } } as const;
  const counts = (xml: string) => /<testsuites (.*)>/.exec(xml)![1];
  expect(counts(junitReport(report, '', [failure]))).toBe(
    'tests="2" failures="2" errors="0" skipped="0"',
  );
  expect(counts(junitReport(report, '', [known]))).toBe(
    'tests="2" failures="0" errors="0" skipped="1"',
  );
  expect(counts(junitReport({ ...report, interrupted: true }, '', []))).toBe(
    'tests="1" failures="0" errors="1" skipped="0"',
  );
});
