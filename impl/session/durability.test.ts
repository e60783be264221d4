import { expect, test } from 'vitest';
import { Session, expectScript } from '../session.testing.js';

const rows = (count: number): string =>
  `INSERT INTO t (k) SELECT g FROM generate_series(1, ${count}) g;`;

test('a sequence logs 32 values ahead, and again after a checkpoint', async () => {
  const session = new Session();
  await session.run('CREATE TABLE t (id serial, k int);');
  const probe = { kind: 'readSequence', sequence: 't_id_seq' } as const;
  expect(session.engine.execute(probe)).toEqual({ kind: 'rows', rows: [[null]] });
  expect((await session.recordsOf(rows(33))).sequence).toBe(1);
  await expectScript(
    `BEGIN; ${rows(1)} ROLLBACK; ${rows(1)} SELECT max(id) FROM t; -- => 35
    -- @crash
    ${rows(1)} SELECT max(id) FROM t;               -- => 67
    CHECKPOINT; ${rows(1)}
    -- @crash
    ${rows(1)} SELECT max(id) FROM t;               -- => 101`,
    session,
  );
  session.restart();
  expect(session.engine.execute(probe)).toEqual({ kind: 'rows', rows: [['101']] });
});

test('a sequence ends with its type, and goes with its table', () =>
  expectScript(`
    CREATE TABLE t (id smallserial, k int); ${rows(32_767)}
    BEGIN; DROP TABLE t; CREATE TABLE t (id smallserial, k int); ${rows(1)} ROLLBACK;
    ${rows(1)}                                      -- => error 2200H
    DROP TABLE t; CREATE TABLE t (id smallserial, k int);
    -- @crash
    ${rows(1)} SELECT id FROM t;                    -- => 1`));

test('an unlogged table logs no rows, and outlives only a clean shutdown', async () => {
  const session = new Session({ 'bulkcheck.pool_pages': 4 });
  await session.run('CREATE UNLOGGED TABLE t (id serial PRIMARY KEY, k int);');
  const work = `${rows(2000)} DELETE FROM t WHERE k > 1500; VACUUM FREEZE t;`;
  expect(await session.recordsOf(work)).toEqual({ commit: 2 });
  session.restart();
  await expectScript(
    `SELECT count(*) FROM t;                        -- => 1500
    -- @crash
    ${rows(1)} SELECT id FROM t; CHECKPOINT;        -- => 1
    -- @crash
    SELECT count(*) FROM t;                         -- => 0`,
    session,
  );
});

test('TOAST value ids do not repeat after a crash', () => {
  const add = (letter: string): string => `INSERT INTO t VALUES (repeat('${letter}', 3000));`;
  return expectScript(`
    CREATE TABLE t (v text); ALTER TABLE t ALTER v SET STORAGE EXTERNAL; ${add('a')}
    -- @crash
    ${add('b')} CHECKPOINT; ${add('c')}
    -- @crash
    ${add('d')}
    SELECT v = repeat('a', 3000), v = repeat('c', 3000) FROM t ORDER BY v; -- => t|f, f|f, f|t, f|f`);
});
