import { describe, expect, test } from 'vitest';
import { Unsupported } from '../../traces/errors.js';
import { STRATEGIES } from '../../traces/language/settings.js';
import { readScript } from '../../traces/sql/read.js';
import { PARTITIONS, trigger } from '../load/loads.testing.js';
import { Session, copy } from '../session.testing.js';

const LOG = 'CREATE TABLE log (id serial, what text);';
const READ_LOG = 'SELECT what FROM log ORDER BY id;';
const log = (what: string): string => `INSERT INTO log (what) VALUES (${what});`;

describe.each(STRATEGIES)('%s', (strategy) => {
  const run = (sql: string) => new Session({ 'bulkcheck.strategy': strategy }).run(sql);

  test('fires BEFORE triggers by name, ahead of generated columns and constraints', async () => {
    const lines = await run(`
      CREATE TABLE t (k int NOT NULL, twice int GENERATED ALWAYS AS (k * 2) STORED);
      ${trigger('y', 'BEFORE INSERT ON t', 'NEW.k := NEW.k * 10;')}
      ${trigger('x', 'BEFORE INSERT ON t', 'IF NEW.twice IS NULL THEN NEW.k := 4; END IF;')}
      ${copy('t', ['\\N'])}
      SELECT * FROM t;`);
    expect(lines).toEqual(['40|80']);
  });

  test.each([
    ['p', '0A000'],
    ['a', '23514'],
  ])('refuses a row that a trigger on %s moves out', async (table, sqlstate) => {
    const move = trigger('x', `BEFORE INSERT ON ${table}`, 'NEW.k := 2;');
    const lines = await run(PARTITIONS + move + copy('p', [1]) + copy('a', [1]));
    expect(lines).toEqual([`ERROR:  ${sqlstate}`, `ERROR:  ${sqlstate}`]);
  });

  test('fires AFTER row triggers once all rows are in, and statement triggers last', async () => {
    const lines = await run(`
      ${PARTITIONS} ${LOG}
      ${trigger('a', 'AFTER INSERT ON p', log(`'statement'`), 'STATEMENT')}
      ${trigger('b', 'AFTER INSERT ON c', log(`'unnamed table'`), 'STATEMENT')}
      ${trigger('x', 'AFTER INSERT ON p', 'NEW.k := 0;')}
      ${trigger('y', 'AFTER INSERT ON p', log(`NEW.k || ' of ' || (SELECT count(*) FROM p)`))}
      ${copy('p', [4, 1, 3])}
      ${copy('p', [])}
      ${READ_LOG}`);
    expect(lines).toEqual(['4 of 3', '1 of 3', '3 of 3', 'statement', 'statement']);
  });

  test("gives a transition table the stored rows in the named table's layout", async () => {
    const when = 'AFTER INSERT ON p REFERENCING NEW TABLE AS fresh';
    const lines = await run(`
      CREATE TABLE p (k int, v text) PARTITION BY LIST (k);
      CREATE TABLE swapped (v text, k int);
      ALTER TABLE p ATTACH PARTITION swapped DEFAULT;
      CREATE TABLE seen (k int, v text);
      ${trigger('x', 'BEFORE INSERT ON swapped', `IF NEW.k = 2 THEN RETURN NULL; END IF; NEW.v := 'set';`)}
      ${trigger('s', when, 'INSERT INTO seen SELECT * FROM fresh;', 'STATEMENT')}
      ${copy('p (k)', [1, 2, 3])}
      SELECT * FROM seen;`);
    expect(lines).toEqual(['1|set', '3|set']);
  });
});

test.each([
  ['BEFORE INSERT ON t', 't'],
  ['INSTEAD OF INSERT ON v', 'v'],
])('counts only the rows that a trigger %s returns', async (when, target) => {
  const session = new Session();
  await session.run(`
    CREATE TABLE t (k int); CREATE VIEW v AS SELECT k FROM t;
    ${trigger('x', when, 'IF NEW.k = 2 THEN RETURN NULL; END IF;')}`);
  const { trace } = await readScript(Buffer.from(copy(target, [1, 2, 3])), 'test.sql');
  const outcomes = trace.operations.flatMap((operation) =>
    operation.kind === 'copy' ? [session.engine.execute(operation)] : [],
  );
  expect(outcomes).toEqual([{ kind: 'count', count: 2 }]);
});

test('fails a body that ends without RETURN, or whose message cannot be made', async () => {
  const lines = await new Session().run(`
    CREATE TABLE t (k int);
    CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN RAISE NOTICE '%', 1 / NEW.k; END $$;
    CREATE TRIGGER x AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION f();
    INSERT INTO t VALUES (1); INSERT INTO t VALUES (0);`);
  expect(lines).toEqual(['ERROR:  2F005', 'ERROR:  22012']);
});

test('nests 64 triggers deep and no deeper', async () => {
  const session = new Session();
  const body = 'IF NEW.k > 1 THEN INSERT INTO t VALUES (NEW.k - 1); END IF;';
  const lines = await session.run(`
    CREATE TABLE t (k int); ${trigger('x', 'BEFORE INSERT ON t', body)}
    INSERT INTO t VALUES (64); SELECT count(*) FROM t;`);
  expect(lines).toEqual(['64']);
  await expect(session.run('INSERT INTO t VALUES (65);')).rejects.toThrow(Unsupported);
});

test("does not freeze what a frozen load's triggers insert", async () => {
  const session = new Session();
  await session.run(`
    BEGIN; CREATE TABLE t (k int); ${LOG}
    ${trigger('x', 'AFTER INSERT ON t', log(`'row'`))}
    ${copy('t', [1], '(FREEZE)')}`);
  expect(session.loads.map(({ table, frozen }) => [table, frozen])).toEqual([
    ['log', false],
    ['t', true],
  ]);
});
