import { expect, test } from 'vitest';
import { traceOf } from '../script.testing.js';
import { describeFailure, shrinkCommand } from './failure.js';
import { describeFinding } from './finding.js';
import { junitReport } from './junit.js';
import { htmlReport } from './page/page.js';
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

test('JUnit gives groups with one signature a name each', async () => {
  const { report, failure } = await reportOn(await traceOf('SELECT 1;'), '');
  const xml = junitReport(report, '', [failure, failure, failure]);
  expect(xml.match(/(?<=<testcase [^>]* name=")[^"]*/g)).toEqual([
    'campaign',
    'outcome/select/wrong-rows',
    'outcome/select/wrong-rows (2)',
    'outcome/select/wrong-rows (3)',
  ]);
});

test('long rows show a difference at the end of a value, and in the last column', async () => {
  const { failure, subject } = await reportOn(await traceOf('SELECT 1;'), '');
  const rows = (end: string) =>
    ({ kind: 'rows', rows: [[...Array<string>(9).fill('x'.repeat(999) + end), end]] }) as const;
  const finding = { ...failure.finding, expected: rows('a'), observed: rows('b') };
  for (const text of [
    describeFailure({ ...failure, finding }, subject),
    describeFinding(finding).join('\n'),
  ]) {
    const ends = [...text.matchAll(/"x{32}…" \(1,000 bytes, sha256 (\w{8})\),"(.)"\]$/gm)];
    expect(ends.map(([, , last]) => last)).toEqual(['a', 'b']);
    expect(ends[0]![1]).not.toBe(ends[1]![1]);
  }
});

test.each([
  [false, 'replay'],
  [true, 'shrink'],
])('if cutShort is %s, the terminal and the page give one command: %s', async (cutShort, name) => {
  const { report, subject, failure } = await reportOn(await traceOf('SELECT 1;'), '');
  const shown = { ...failure, cutShort };
  for (const text of [
    describeFailure(shown, subject),
    await htmlReport(report, subject, [shown]),
  ]) {
    expect(text.match(/bulkcheck \w+ --[^<\n]*/g)).toEqual([
      `bulkcheck ${name} --target model out/f.sql`,
    ]);
    expect(text.includes('cut short')).toBe(cutShort);
  }
});

test('the shrink command leaves out --focus, which it would refuse', async () => {
  const { subject } = await reportOn(await traceOf('SELECT 1;'), '');
  const flags = ['--focus', 'ctas', '--config', 'c.json'];
  expect(shrinkCommand('-f.sql', { ...subject, flags })).toBe(
    'bulkcheck shrink --target model --config c.json ./-f.sql',
  );
});
