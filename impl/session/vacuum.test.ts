import { expect, test } from 'vitest';
import { Session, expectScript } from '../session.testing.js';

/** 226 one-int rows fill a page. */
const FOUR_PAGES = 'SELECT g AS k FROM generate_series(1, 904) g';

test('VACUUM marks pages, FREEZE freezes them, and a write clears its own page', async () => {
  const session = new Session();
  await session.run(`CREATE TABLE t AS ${FOUR_PAGES};`);
  expect(await session.recordsOf('VACUUM t;')).toEqual({ visible: 4 });
  expect(session.marksOf('t')).toBe('VVVV');
  expect(await session.recordsOf('VACUUM FREEZE;')).toEqual({ freezePage: 4, visible: 4 });
  expect(await session.recordsOf('VACUUM FREEZE;')).toEqual({});
  await session.run('CHECKPOINT; BEGIN; DELETE FROM t WHERE k = 1; ROLLBACK;');
  expect(await session.recordsOf('DELETE FROM t WHERE k = 300;')).toEqual({ delete: 1, commit: 1 });
  await session.run('-- @crash');
  expect(session.marksOf('t')).toBe('--FF');
  await session.run('VACUUM;');
  expect(session.marksOf('t')).toBe('VFFF');
  await session.run('INSERT INTO t VALUES (0);\n-- @crash');
  expect(session.marksOf('t')).toBe('V-FF');
});

test('a batch refills the freed lines of each page in one record', async () => {
  const session = new Session();
  await session.run(`CREATE TABLE t AS ${FOUR_PAGES}; DELETE FROM t WHERE k % 2 = 0;`);
  expect(await session.recordsOf('VACUUM t;')).toEqual({ prune: 4, visible: 4 });
  const refill = 'INSERT INTO t SELECT g FROM generate_series(2, 896, 2) g;';
  expect(await session.recordsOf(refill)).toEqual({ multiInsert: 4, commit: 1 });
  await expectScript('-- @crash\nSELECT count(*), sum(k) FROM t; -- => 900|405456', session);
  expect(session.marksOf('t')).toBe('----');
});

test('VACUUM keeps what a held snapshot sees, TOAST chunks included', async () => {
  const session = new Session();
  await session.run(`
    CREATE TABLE t (v text); ALTER TABLE t ALTER v SET STORAGE EXTERNAL;
    INSERT INTO t VALUES (repeat('x', 5000));
    -- @connection 1
    BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t;
    -- @connection 0`);
  expect(await session.recordsOf('DELETE FROM t;')).toEqual({ delete: 1 + 3, commit: 1 });
  expect(await session.recordsOf('VACUUM FREEZE t;')).toEqual({});
  await expectScript(
    `-- @connection 1
    SELECT count(*) FROM t WHERE v = repeat('x', 5000); COMMIT; -- => 1
    -- @connection 0`,
    session,
  );
  expect(await session.recordsOf('VACUUM t;')).toEqual({ prune: 2, visible: 2 });
});

test.each([
  ['inline', undefined],
  ['separate', 4],
] as const)('with %s visibility records, REFRESH leaves frozen pages', async (mode, records) => {
  const session = new Session({ 'bulkcheck.visibility_records': mode });
  await session.run(`CREATE MATERIALIZED VIEW m AS ${FOUR_PAGES};`);
  const { multiInsert, visible } = await session.recordsOf('REFRESH MATERIALIZED VIEW m;');
  expect([multiInsert, visible]).toEqual([4, records]);
  await session.run('-- @crash');
  expect(session.marksOf('m')).toBe('FFFF');
});

test.each([
  ['inline', undefined],
  ['separate', 4],
] as const)('with %s visibility records, so does a row at a time', async (mode, records) => {
  const session = new Session({
    'bulkcheck.strategy': 'single',
    'bulkcheck.visibility_records': mode,
  });
  await session.run(`CREATE MATERIALIZED VIEW m AS ${FOUR_PAGES};`);
  const { multiInsert, visible } = await session.recordsOf('REFRESH MATERIALIZED VIEW m;');
  expect([multiInsert, visible]).toEqual([undefined, records]);
  expect(session.marksOf('m')).toBe('FFFF');
  await session.run('-- @crash');
  expect(session.marksOf('m')).toBe('FFFF');
});
