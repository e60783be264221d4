import { expect, test } from 'vitest';
import { drawChart } from './chart.js';
import { verifier } from './measure.js';
import { resultOf } from './result.js';
import { describeGoals } from './tables.js';
import { WORKLOADS } from './workloads.js';

const timed = (...times: number[]) =>
  times.map((seconds) => ({ seconds, answers: [], walBytes: 1 }));

const RESULT = resultOf(
  WORKLOADS[0]!,
  1,
  new Map([
    [{ name: 'single', isServer: false }, timed(99, 3, 3, 3)],
    [{ name: 'buffered', isServer: false }, timed(99, 5, 1, 2)],
    [{ name: '<b>slow', isServer: true }, timed(0, 9, 9, 9)],
    [{ name: 'fast', isServer: true }, timed(0, 6, 6, 6)],
  ]),
  [1],
);

test('a time is the median without the warm-up, and a goal is held against the fastest server', () => {
  expect(RESULT.entries[1]).toMatchObject({ seconds: 2, minSeconds: 1, maxSeconds: 5 });
  expect(describeGoals([RESULT])).toContain(
    'MISSED: buffered is 3.00x PostgreSQL (at least 5x); single is 2.00x PostgreSQL (at least 1x)',
  );
});

test('the chart has a bar for each loader, whose name stays text', () => {
  const svg = drawChart([RESULT]);
  expect(svg.match(/<rect /g)).toHaveLength(4);
  expect(svg).toContain('4.5 buffered');
  expect(svg).toContain('1.0 &lt;b&gt;slow');
});

test('a run with other rows is refused', () => {
  const verify = verifier({ name: 'w' }, 2);
  verify({ name: 'a' }, { answers: ['2|3'] });
  verify({ name: 'b' }, { answers: ['2|3'] });
  expect(() => verify({ name: 'b' }, { answers: ['1|3'] })).toThrow('w: b has loaded 1 rows of 2');
  expect(() => verify({ name: 'b' }, { answers: ['2|4'] })).toThrow('2|3 on a, and 2|4 on b');
});
