import { describe, expect, test } from 'vitest';
import { STRATEGIES, type Settings, type Strategy } from '../../traces/language/settings.js';
import { Session, copy } from '../session.testing.js';
import { PARTITIONS, methodsOf } from './loads.testing.js';
import { crossesBoundary } from './report.js';

async function lastLoad(strategy: Strategy, limits: Settings, sql: string) {
  const session = new Session({ ...limits, 'bulkcheck.strategy': strategy });
  expect(await session.run(sql)).toEqual([]);
  return session.loads.at(-1)!;
}

async function routed(strategy: Strategy, limits: Settings, keys: string) {
  return methodsOf(await lastLoad(strategy, limits, PARTITIONS + copy('p', keys.split(''))));
}

describe.each(['adaptive', 'buffered'] as const)('%s', (strategy) => {
  const keys = Array.from({ length: 1100 }, (_, i) => i);

  test.each([
    `CREATE TABLE t (k int); ${copy('t', keys)}`,
    'CREATE TABLE t (k int); INSERT INTO t SELECT g FROM generate_series(1, 1100) g;',
    'CREATE TABLE t AS SELECT g FROM generate_series(1, 1100) g;',
    `CREATE MATERIALIZED VIEW t AS SELECT g FROM generate_series(1, 1100) g WITH NO DATA;
     REFRESH MATERIALIZED VIEW t;`,
  ])('batches load %#', async (sql) => {
    const report = await lastLoad(strategy, {}, sql);
    expect(report.leaves).toMatchObject([
      { name: 't', method: 'multi', singleRows: 0, batchSizes: [1000, 100], pages: 5 },
    ]);
    expect(crossesBoundary(report)).toBe(true);
  });

  test('never batches INSERT VALUES', async () => {
    const report = await lastLoad(strategy, {}, `${PARTITIONS} INSERT INTO p VALUES (1), (1);`);
    expect(report).toMatchObject({ strategy: 'single', reason: 'insertValues' });
    expect(report.leaves).toMatchObject([{ method: 'single', singleRows: 2, pages: 1 }]);
    expect(crossesBoundary(report)).toBe(false);
  });

  test('flushes on reaching the byte limit, and a row above it goes alone', async () => {
    // A tuple of one letter takes 26 bytes.
    const lines = ['a', 'b', 'c', 'd', 'x'.repeat(60), 'e', 'f'];
    const sql = `CREATE TABLE t (v text); ${copy('t', lines)}`;
    const { leaves } = await lastLoad(strategy, { 'bulkcheck.batch_bytes': 78 }, sql);
    expect(leaves).toMatchObject([{ batchSizes: [3, 1, 1, 2], largeRows: 1 }]);
  });

  test.each(['frozen', 'ordinary'] as const)('lets REFRESH write %s pages', async (pages) => {
    const sql = 'CREATE MATERIALIZED VIEW m AS SELECT 1 AS k; REFRESH MATERIALIZED VIEW m;';
    const report = await lastLoad(strategy, { 'bulkcheck.refresh_pages': pages }, sql);
    expect(report).toMatchObject({ method: 'multi', frozen: pages === 'frozen' });
  });

  test('leaves the room that the fillfactor asks for', async () => {
    const sql = `CREATE TABLE t (k int) WITH (fillfactor = 10); ${copy('t', keys)}`;
    expect((await lastLoad(strategy, {}, sql)).leaves).toMatchObject([{ pages: 1100 / 22 }]);
  });
});

test('single never batches', async () => {
  expect(await routed('single', {}, '1121')).toEqual(['a 3 []', 'b 1 []']);
});

test('adaptive flushes when the leaf changes', async () => {
  expect(await routed('adaptive', {}, '1112211')).toEqual(['a 0 [3,2]', 'b 0 [2]']);
});

test('adaptive stops batching while leaves alternate, and starts again when runs return', async () => {
  const keys = '121212' + '121212' + '333333' + '3333';
  expect(await routed('adaptive', { 'bulkcheck.recheck_rows': 6 }, keys)).toEqual([
    'a 3 [1,1,1]',
    'b 3 [1,1,1]',
    'c 6 [4]',
  ]);
});

test('adaptive batches runs that average 1.3 rows, and no shorter ones', async () => {
  const limits = { 'bulkcheck.recheck_rows': 13 };
  expect(await routed('adaptive', limits, '1112121212121' + '33')).toContain('c 0 [2]');
  expect(await routed('adaptive', limits, '1121212121212' + '33')).toContain('c 2 []');
});

test.each([1, 32])('buffered shares one budget, with %i buffers kept', async (buffers) => {
  const limits = { 'bulkcheck.batch_rows': 5, 'bulkcheck.batch_buffers': buffers };
  expect(await routed('buffered', limits, '12131' + '23232' + '13')).toEqual([
    'a 0 [3,1]',
    'b 0 [1,3]',
    'c 0 [1,2,1]',
  ]);
});

test.each(STRATEGIES)(
  '%s postpones a duplicate key no further than its batch',
  async (strategy) => {
    const session = new Session({ 'bulkcheck.strategy': strategy, 'bulkcheck.batch_rows': 3 });
    const lines = await session.run(`
    CREATE TABLE t (k int UNIQUE CHECK (k > 0));
    ${copy('t', [1, 1, 0])}
    ${copy('t', [1, 1, 2, 0])}
    ${copy('t', [1, 0, 'x'])}`);
    const inBatch = strategy === 'single' ? '23505' : '23514';
    expect(lines).toEqual([`ERROR:  ${inBatch}`, 'ERROR:  23505', 'ERROR:  23514']);
    expect(session.loads.map(({ failed }) => failed)).toEqual([true, true, true]);
  },
);

test.each(STRATEGIES)('%s keeps rows of every width whole and in order', async (strategy) => {
  const limits = { 'bulkcheck.batch_bytes': 700, 'bulkcheck.recheck_rows': 5 };
  const session = new Session({ ...limits, 'bulkcheck.strategy': strategy });
  const rows = Array.from({ length: 200 }, (_, i) => {
    const leaf = i < 100 ? i % 2 : Math.floor(i / 7) % 2;
    return `${leaf}|${String(i).repeat((i * 37) % 300)}`;
  });
  const lines = await session.run(`
    BEGIN;
    CREATE TABLE p (k int, v text) PARTITION BY RANGE (k);
    CREATE TABLE a PARTITION OF p FOR VALUES FROM (0) TO (1);
    CREATE TABLE b PARTITION OF p DEFAULT;
    ${copy('p', rows, `(DELIMITER '|')`)}
    SELECT * FROM p;`);
  expect(lines).toEqual(['0', '1'].flatMap((k) => rows.filter((row) => row.startsWith(k))));
});
