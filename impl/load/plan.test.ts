import { describe, expect, test } from 'vitest';
import { STRATEGIES } from '../../traces/language/settings.js';
import { Session, copy } from '../session.testing.js';
import { PARTITIONS, methodsOf, trigger } from './loads.testing.js';

const SCHEMA = `
  ${PARTITIONS}
  CREATE TABLE t (k int, n bigint);
  CREATE VIEW v AS SELECT k FROM t;
  CREATE FUNCTION so_far() RETURNS bigint VOLATILE LANGUAGE sql AS $$ SELECT count(*) FROM t $$;`;

const VOLATILE_DEFAULT = 'ALTER TABLE t ALTER n SET DEFAULT so_far();';
const SERIES = 'FROM generate_series(1, 3) g';
const INTO_T = copy('t (k)', [1, 2, 3]);
const INTO_P = copy('p', [1, 2, 1, 3]);

const transition = (table: string): string =>
  trigger('s', `AFTER INSERT ON ${table} REFERENCING NEW TABLE AS fresh`, '', 'STATEMENT');

describe.each(['adaptive', 'buffered'] as const)('%s', (strategy) => {
  async function run(sql: string) {
    const session = new Session({ 'bulkcheck.strategy': strategy });
    expect(await session.run(SCHEMA + sql)).toEqual([]);
    return { session, report: session.loads.at(-1)! };
  }

  test.each([
    ['beforeTrigger', trigger('x', 'BEFORE INSERT ON t') + INTO_T],
    ['beforeTrigger', trigger('x', 'BEFORE INSERT ON p') + INTO_P],
    ['transitionTable', transition('p') + INTO_P],
    ['volatileDefault', VOLATILE_DEFAULT + INTO_T],
    ['volatileDefault', `${VOLATILE_DEFAULT} INSERT INTO t (k) SELECT g ${SERIES};`],
    ['volatileWhere', copy('t (k)', [1, 2, 3], 'WHERE so_far() < 9')],
    ['volatileWhere', `INSERT INTO t SELECT g ${SERIES} WHERE so_far() < 9;`],
    ['volatileSelectList', `INSERT INTO t SELECT g, so_far() ${SERIES};`],
    ['volatileSelectList', `CREATE TABLE u AS SELECT so_far() ${SERIES};`],
    ['volatileSelectList', `${VOLATILE_DEFAULT} INSERT INTO t SELECT g, so_far() + 9 ${SERIES};`],
    ['insertValues', 'INSERT INTO t VALUES (1), (2);'],
  ])('goes row by row for %s (%#)', async (reason, sql) => {
    const { report } = await run(sql);
    expect(report).toMatchObject({ method: 'single', strategy: 'single', reason });
    expect(report.leaves[0]).toMatchObject({ method: 'single', reason });
    expect(report.leaves.flatMap(({ batchSizes }) => batchSizes)).toEqual([]);
  });

  test('leaves each row of a view to its INSTEAD OF trigger', async () => {
    const body = 'INSERT INTO t VALUES (NEW.k);';
    const { session, report } = await run(
      trigger('x', 'INSTEAD OF INSERT ON v', body) + copy('v', [1, 2]),
    );
    expect(report).toMatchObject({ method: 'single', reason: 'insteadOfTrigger', leaves: [] });
    expect(session.loads.map((load) => load.trigger)).toEqual(['x', 'x', undefined]);
  });

  test.each([
    ['an AFTER row trigger', trigger('x', 'AFTER INSERT ON t') + INTO_T],
    ['a transition table on a plain table', transition('t') + INTO_T],
    ['a serial default', `ALTER TABLE t ADD id serial; ${INTO_T}`],
    ['a generated column', `ALTER TABLE t ADD g int GENERATED ALWAYS AS (-k) STORED; ${INTO_T}`],
    ['an unused volatile default', VOLATILE_DEFAULT + copy('t', ['1\t1', '2\t2', '3\t3'])],
    ['a subquery', `INSERT INTO t SELECT g, (SELECT count(*) FROM t) ${SERIES};`],
    ['a plain WHERE', copy('t (k)', [1, 2, 3, 4], 'WHERE k <> 2')],
  ])('still batches with %s', async (_, sql) => {
    const { report } = await run(sql);
    expect(report).toMatchObject({ method: 'multi', strategy, reason: undefined });
    expect(methodsOf(report)).toEqual(['t 0 [3]']);
  });

  test('takes only the leaf with a BEFORE trigger row by row, after a flush', async () => {
    const body = 'INSERT INTO t VALUES (NEW.k, (SELECT count(*) FROM p));';
    const { session, report } = await run(
      trigger('x', 'BEFORE INSERT ON b', body) + copy('p', [1, 1, 3, 2, 1, 2]),
    );
    expect(report.method).toBe('conditional');
    expect(methodsOf(report)).toEqual(['a 0 [2,1]', 'c 0 [1]', 'b 2 []']);
    expect(report.leaves.map(({ reason }) => reason ?? '')).toEqual(['', '', 'beforeTrigger']);
    expect(await session.run('SELECT n FROM t ORDER BY n;')).toEqual(['3', '5']);
  });

  test("keeps order when a leaf's BEFORE trigger inserts into a sibling", async () => {
    const { session, report } = await run(
      trigger('x', 'BEFORE INSERT ON b', 'INSERT INTO c VALUES (99);') + copy('p', [3, 4, 2, 5]),
    );
    expect(methodsOf(report)).toEqual(['c 0 [2,1]', 'b 1 []']);
    expect(await session.run('SELECT k FROM c;')).toEqual(['3', '4', '99', '5']);
  });

  test("batches a load in a trigger's body like any other", async () => {
    const body = 'INSERT INTO t SELECT k FROM fresh;';
    const when = 'AFTER INSERT ON p REFERENCING NEW TABLE AS fresh';
    const { session } = await run(trigger('s', when, body, 'STATEMENT') + INTO_P);
    expect(session.loads[0]).toMatchObject({ table: 't', trigger: 's', method: 'multi' });
    expect(await session.run('SELECT k FROM t;')).toEqual(['1', '2', '1', '3']);
  });
});

describe.each(STRATEGIES)('%s does not read ahead', (strategy) => {
  const run = (sql: string) => new Session({ 'bulkcheck.strategy': strategy }).run(sql);

  test('of a trigger that draws from the same sequence', async () => {
    const lines = await run(`
      ${PARTITIONS}
      ALTER TABLE p ADD id serial;
      ${trigger('x', 'BEFORE INSERT ON b', 'INSERT INTO p (k) VALUES (9);')}
      ${copy('p (k)', [1, 2, 1])}
      SELECT k FROM p ORDER BY id;`);
    expect(lines).toEqual(['1', '2', '9', '1']);
  });

  test('of the rows that a volatile function counts, even after a sort', async () => {
    const lines = await run(`
      ${SCHEMA}
      INSERT INTO t SELECT g, so_far() + g * 10 ${SERIES} ORDER BY g DESC;
      INSERT INTO t SELECT g + 3, (SELECT count(*) FROM t) ${SERIES} WHERE so_far() < 5;
      SELECT * FROM t ORDER BY k;`);
    expect(lines).toEqual(['1|12', '2|21', '3|30', '4|3', '5|3']);
  });
});
