import { expect, test } from 'vitest';
import { Unsupported } from '../traces/errors.js';
import { Database } from './database.js';
import { run, shown } from './script.testing.js';

const TABLE = 'CREATE TABLE t (k int);';

const tooMany = (what: string): Unsupported =>
  new Unsupported(`${what} of over 20,000,000 rows on the model`);

test.each(['1, 20000001', '20000001, 1, -1', '1, 40000001, 2'])(
  'generate_series(%s) is refused',
  async (args) => {
    await expect(run(`SELECT count(*) FROM generate_series(${args})`)).rejects.toThrow(
      tooMany('a series'),
    );
  },
);

test.each(['1, 20000000', '1, 40000000, 2'])(
  'generate_series(%s) is within the limit',
  async (args) => {
    // The first row fails, which spares making the rest.
    expect(await shown(`SELECT 1 / (g - 1) FROM generate_series(${args}) g`)).toEqual(['22012']);
  },
);

test('a COPY of too many line feeds is refused before its first row', async () => {
  const { model } = await run(TABLE);
  const data = { kind: 'inline', bytes: Buffer.alloc(20_000_001, '\n') } as const;
  expect(() => model.execute({ kind: 'copy', table: 't', options: {}, data })).toThrow(
    tooMany('a COPY'),
  );
});

test('deleted rows count as held until their storage is replaced', async () => {
  const { catalog } = (await run(TABLE)).model;
  const table = catalog.tables.get('t')!;
  const db = new Database(catalog);
  db.newStorage(table, 0);
  db.setRows(table, [[1]], [[2], [3]]);
  expect(db.heldRowCount).toBe(3);
  db.newStorage(table, 0);
  expect(db.heldRowCount).toBe(0);
});

test('triggers may nest 64 deep, and no deeper', async () => {
  const nested = (depth: number): string => `${TABLE}
    CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      IF NEW.k > 1 THEN INSERT INTO t VALUES (NEW.k - 1); END IF;
      RETURN NEW;
    END $$;
    CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f();
    INSERT INTO t VALUES (${depth});
    SELECT count(*) FROM t;`;
  expect(await shown(nested(64))).toEqual(['64']);
  await expect(run(nested(65))).rejects.toThrow(new Unsupported('nesting triggers over 64 deep'));
});
