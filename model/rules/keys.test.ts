import { expect, test } from 'vitest';
import { DONE } from '../../traces/language/outcome.js';
import { error, run, shown } from '../script.testing.js';

const KEYS = `
  CREATE TABLE p (k int PRIMARY KEY);
  CREATE TABLE c (u int UNIQUE DEFERRABLE INITIALLY DEFERRED, r int REFERENCES p INITIALLY DEFERRED);`;

test('a COMMIT that breaks one key has one right error', async () => {
  const { last } = await run(`${KEYS} BEGIN; INSERT INTO c VALUES (1, 1); COMMIT;`);
  expect(last.hazard).toBeUndefined();
  const answers = [error('23505'), DONE, error('23503')];
  expect(answers.map((answer) => last.judge(answer).agrees)).toEqual([false, false, true]);
});

test('a COMMIT that breaks two keys may name either, and must fail', async () => {
  const { last, model } = await run(`${KEYS} BEGIN; INSERT INTO c VALUES (1, 1), (1, 1); COMMIT;`);
  const answers = [DONE, error('23514'), error('23503'), error('23505')];
  expect(answers.map((answer) => last.judge(answer).agrees)).toEqual([false, false, true, true]);
  expect(model.status).toBe('idle');
});

test('ON CONFLICT is a hazard only where rows without an order take the same key', async () => {
  const tables =
    'CREATE TABLE s (k int, v int); CREATE TABLE t (k int UNIQUE, v int); INSERT INTO s VALUES (1, 1), (2, 2);';
  const hazardOf = async (sql: string) =>
    (await run(`${tables} ${sql} ON CONFLICT DO NOTHING;`)).last.hazard;
  expect(await hazardOf('INSERT INTO t SELECT 0, v FROM s')).toMatch(/order of a table scan/);
  expect(await hazardOf('INSERT INTO t SELECT 0, v FROM s ORDER BY v')).toBeUndefined();
  expect(
    await hazardOf('INSERT INTO t VALUES (1, 0); INSERT INTO t SELECT * FROM s'),
  ).toBeUndefined();
});

test('a failed load draws for each default that names a sequence, and for no more', async () => {
  const mayStandAt = async (defaults: string, position: number) => {
    const { model } = await run(`CREATE SEQUENCE s; CREATE TABLE t (k int, ${defaults});
COPY t (k) FROM STDIN;\n${'1\n'.repeat(200)}x\n\\.\n`);
    return model.observations()[0]!.judge({ kind: 'rows', rows: [[String(position)]] }).agrees;
  };
  const drawn = "bigint DEFAULT nextval('s')";
  expect(await mayStandAt(`a ${drawn}, b ${drawn}`, 400)).toBe(true);
  expect(await mayStandAt(`a ${drawn}`, 400)).toBe(false);
});

test('an index that repeats a column is an arbiter, and nothing can reference it', async () => {
  const script = `CREATE TABLE p (a int); CREATE UNIQUE INDEX ON p (a, a);
    INSERT INTO p VALUES (1), (1) ON CONFLICT (a) DO NOTHING; SELECT * FROM p;
    CREATE TABLE c (k int, FOREIGN KEY (k, k) REFERENCES p (a, a));`;
  expect(await shown(script)).toEqual(['1', '42830']);
});

test.each([
  [`SELECT '{${'a ,'.repeat(200)}}'::text[];`, /not a plain list/],
  [
    'CREATE DOMAIN d AS int CHECK (VALUE > 0); BEGIN; SET CONSTRAINTS d_check IMMEDIATE;',
    /d_check/,
  ],
  ['CREATE TABLE t (f bigint DEFAULT NULL::int); ALTER TABLE t ALTER f TYPE int;', /this default/],
  [
    `CREATE TABLE q (k int PRIMARY KEY) PARTITION BY LIST (k);
    CREATE TABLE t (k int REFERENCES q, CONSTRAINT t_k_fkey1 CHECK (k > 0));`,
    /a numbered constraint/,
  ],
  ['BEGIN; INSERT INTO c VALUES (1, NULL); TRUNCATE c;', /DDL while a key is deferred/],
  ['ALTER TABLE c DISABLE TRIGGER ALL;', /TRIGGER ALL/],
  ['ALTER TABLE p SET UNLOGGED;', /from a logged table to an unlogged one/],
  [
    "CREATE FUNCTION lo_import(p text) RETURNS text LANGUAGE sql AS 'SELECT p';",
    /does not start with fn/,
  ],
])('%s is refused', async (sql, message) => {
  await expect(run(KEYS + sql)).rejects.toThrow(message);
});

test("a foreign key's look-ups are no scans, which the generator has a limit for", async () => {
  const { predictions } = await run(`
    CREATE TABLE p (k int PRIMARY KEY); INSERT INTO p VALUES (1);
    CREATE FUNCTION n() RETURNS bigint VOLATILE LANGUAGE sql AS $$ SELECT count(*) FROM p $$;
    CREATE TABLE c (r int REFERENCES p, seen bigint DEFAULT n());
    INSERT INTO c VALUES (1, 0), (1, 0), (1, 0);
    INSERT INTO c (r) VALUES (1), (1), (1);`);
  expect(predictions.slice(-2).map(({ counts }) => counts?.())).toEqual([0, 3]);
});
