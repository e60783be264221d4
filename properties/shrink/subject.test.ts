import assert from 'node:assert';
import { describe, expect, test, vi } from 'vitest';
import { traceToSql } from '../../traces/sql/write.js';
import { type KnownBug, recognise } from '../known/known-bug.js';
import { checkTrace } from '../runner/check.js';
import { traceOf } from '../script.testing.js';
import { FaultyTarget, hidingRows } from '../targets/faulty.testing.js';
import type { Subject } from '../targets/subject.js';
import { shrinkOn } from './subject.js';

async function shrunk(sql: string, target: FaultyTarget, more: Partial<Subject> = {}) {
  const trace = await traceOf(sql);
  const { finding } = await checkTrace(trace, target);
  assert(finding);
  const profile = { limits: 'shrunken' } as const;
  const subject = { name: 'faulty', target, profile, unchecked: [], knowsLanguage: true, ...more };
  return shrinkOn(subject, { trace, finding }, { limitMs: Infinity });
}

const bugIn = (pattern: RegExp): KnownBug => ({
  name: 'example',
  affects: [],
  signature: /missing-rows/,
  showsUnshrunk: true,
  matches: ({ trace }) => pattern.test(traceToSql(trace)),
});

test('what the failure does not depend on costs hardly a run, however much there is', async () => {
  const noise = Array.from(
    { length: 20 },
    (_, n) => `CREATE TABLE n${n} AS SELECT 1 AS k;\n-- @crash\nSELECT 1 / 0; SELECT k FROM n${n};`,
  );
  const target = hidingRows(([k]) => k === '0');
  const [resets, crashes] = [vi.spyOn(target, 'reset'), vi.spyOn(target, 'crash')];
  const sql = ['CREATE TABLE t (k int);', ...noise, 'INSERT INTO t VALUES (0);'].join('\n');
  expect((await shrunk(sql, target)).trace.operations).toHaveLength(2);
  expect(resets.mock.calls.length).toBeLessThanOrEqual(5);
  // Those of the first check, and none since.
  expect(crashes).toHaveBeenCalledTimes(20);
});

test('a wrong answer is sought with no run past it, and none that the model rules out', async () => {
  const asked: string[] = [];
  const target = new FaultyTarget((outcome, { kind }) => {
    asked.push(outcome.kind === 'error' ? 'error' : kind);
    return outcome.kind === 'count' && outcome.count > 1 ? { kind: 'count', count: 1 } : outcome;
  });
  await shrunk('CREATE TABLE t (k int, v text); INSERT INTO t VALUES (1), (2), (3);', target);
  expect(new Set(asked)).toEqual(new Set(['createTable', 'insertValues']));
});

test('an unknown failure does not shrink into a known bug with its signature', async () => {
  const knownBugs = [bugIn(/VALUES\s+\(0\)/)];
  const target = hidingRows(([k]) => k === '0' || k === '900');
  const failure = await shrunk('CREATE TABLE t (k int); INSERT INTO t VALUES (900);', target, {
    knownBugs,
  });
  expect(recognise(knownBugs, failure)).toBeUndefined();
  expect(traceToSql(failure.trace)).toContain('900');
});

test('a known bug is still known where the rest of the trace only passes its damage on', async () => {
  const knownBugs = [bugIn(/VALUES\s+\(0\);\s*$/)];
  const sql = 'CREATE TABLE t (k int); INSERT INTO t VALUES (0); SELECT k FROM t WHERE k = 0;';
  const failure = await shrunk(
    sql,
    hidingRows(() => true),
    { knownBugs },
  );
  expect(recognise(knownBugs, failure)).toBeDefined();
});

test("no candidate goes beyond the subject's capabilities", async () => {
  const target: FaultyTarget = hidingRows(() => target.log.includes('-- @connection 1'));
  const profile = { limits: 'shrunken', without: ['readers'] } as const;
  const sql = 'CREATE TABLE t AS SELECT 5 AS k;\n-- @connection 1\nSELECT k FROM t;';
  const executed = vi.spyOn(target, 'execute');
  await shrunk(sql, target, { profile });
  const switches = executed.mock.calls.filter(([{ kind }]) => kind === 'connection');
  // Only the first check has one.
  expect(switches).toHaveLength(1);
});

describe('where the smallest trace ends by tripping over earlier damage', () => {
  const SQL = 'CREATE TABLE t (k int); INSERT INTO t VALUES (0); DELETE FROM t;';

  /** Miscounts the DELETE of a row. With `hides`, a read shows that the row was lost before. */
  const tripping = (hides: boolean) =>
    new FaultyTarget((outcome, { kind }) => {
      if (kind === 'delete' && outcome.kind === 'count') return { kind: 'count', count: 0 };
      return hides && outcome.kind === 'rows' ? { kind: 'rows', rows: [] } : outcome;
    });

  test('a start of the trace that shows a known bug takes its place', async () => {
    const knownBugs = [bugIn(/INSERT/)];
    const failure = await shrunk(SQL, tripping(true), { knownBugs });
    expect(failure.finding.signature).toBe('final-state/select/missing-rows');
    expect(traceToSql(failure.trace)).not.toContain('DELETE');
    expect(recognise(knownBugs, failure)).toBe(knownBugs[0]);
  });

  test.each([
    ['passes', false, bugIn(/INSERT/)],
    ['fails in an unknown way', true, bugIn(/TRUNCATE/)],
    [
      'matches only a test that needs a shrunk trace',
      true,
      { ...bugIn(/INSERT/), showsUnshrunk: undefined },
    ],
  ])('a start that %s leaves the failure new', async (_, hides, bug) => {
    const failure = await shrunk(SQL, tripping(hides), { knownBugs: [bug] });
    expect(failure.finding.signature).toBe('outcome/delete/count-too-low');
    expect(recognise([bug], failure)).toBeUndefined();
  });
});
