import { readFileSync, readdirSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { InputError } from '../../../../traces/errors.js';
import { isStatement } from '../../../../traces/language/operation.js';
import type { Outcome } from '../../../../traces/language/outcome.js';
import { checkTrace } from '../../../core/run-trace.js';
import { scratchFile, traceOf } from '../../../script.testing.js';
import { configFile } from '../../configuration/file.testing.js';
import { clusterIn, needsPostgres } from './server.testing.js';
import { started } from './target.testing.js';

needsPostgres();

const brief = (outcome: Outcome) => Object.values(outcome).slice(0, 2).join(' ');

test('the cluster is private and unprivileged, follows settings, and goes when closed', async () => {
  const { parent, target, reset, ask } = await started();
  const { directory, pid } = clusterIn(parent);
  expect(statSync(directory).mode & 0o077).toBe(0);
  expect(statSync(directory).uid).not.toBe(0);
  expect(await ask('SHOW listen_addresses')).toBe('');

  await reset({ wal_level: 'replica', wal_skip_threshold: 0, 'bulkcheck.batch_rows': 2 });
  expect(clusterIn(parent).pid).toBe(pid);
  await reset({ wal_level: 'minimal' });
  expect(await ask('SHOW wal_level')).toBe('minimal');
  await target.crash();
  expect(await ask('SHOW wal_level')).toBe('minimal');
  await reset({});
  expect(await ask('SHOW wal_level')).toBe('replica');
  await expect(reset({ wal_level: 'minimal', max_wal_senders: 1 })).rejects.toThrow(InputError);

  const last = clusterIn(parent).pid;
  await target.close();
  expect(readdirSync(parent)).toEqual([]);
  expect(() => process.kill(last, 0)).toThrow('ESRCH');
});

test('a cluster from a template has its own flags of initdb, and nothing of the one before', async () => {
  const { reset, ask } = await started();
  for (const data_checksums of ['on', 'off', 'on'] as const) {
    await ask('CREATE ROLE left_behind');
    await reset({ data_checksums });
    expect(await ask('SHOW data_checksums')).toBe(data_checksums);
    expect(await ask("SELECT to_regrole('left_behind')")).toBeNull();
  }
});

test('counts come from command tags, and a lock conflict is an outcome', async () => {
  const { target, reset, run } = await started();
  const outcomes = await run(`
    CREATE TABLE t AS SELECT true AS b;
    CREATE MATERIALIZED VIEW m AS SELECT * FROM t WITH NO DATA;
    REFRESH MATERIALIZED VIEW m;\n-- @connection 1
    BEGIN; SELECT * FROM t;\n-- @connection 0
    TRUNCATE t; DELETE FROM t;\n-- @connection 1`);
  expect(outcomes.map(brief).filter((each) => each !== 'done')).toEqual([
    'count 1',
    'rows t',
    'error 55P03',
    'count 1',
  ]);
  // The reader is still current, and still holds its lock.
  await reset({});
  const { finding } = await checkTrace(await traceOf('CREATE TABLE t (k int);'), target);
  expect(finding).toBeUndefined();
});

test('a file is streamed, and the connection outlives an error anywhere in it', async () => {
  const { target, run } = await started();
  const rows = `${'x'.repeat(999)}\n`.repeat(5000);
  const copy = (table: string, text: string) => {
    const data = { kind: 'file', path: scratchFile('f', text) } as const;
    return target.execute({ kind: 'copy', table, options: {}, data });
  };
  await run('CREATE TABLE t (v text);');
  const outcomes = [
    await copy('missing', rows),
    await copy('t', `a\tb\n${rows}`),
    await copy('t', `${rows}a\tb\n`),
    await copy('t', ''),
    await copy('t', rows),
  ];
  expect(outcomes.map(brief)).toEqual([
    'error 42P01',
    'error 22P04',
    'error 22P04',
    'count 0',
    'count 5000',
  ]);
});

test("what is set up outlives resets and restarts, and the user's settings win", async () => {
  const config = configFile(
    { serverSettings: { wal_level: 'replica', wal_skip_threshold: 7 } },
    `CREATE UNLOGGED TABLE kept AS SELECT 1 AS k;
     CREATE VIEW chosen AS SELECT name, setting FROM pg_settings`,
  );
  const { reset, run, ask } = await started({ config });
  await reset({
    wal_level: 'minimal',
    wal_skip_threshold: 0,
    shared_buffers: 64,
    wal_consistency_checking: 'all',
    debug_parallel_query: 'on',
  });
  // A crash would have emptied it.
  expect(await ask('TABLE kept')).toBe(1);
  const [chosen] = await run('SELECT name, setting FROM chosen;');
  expect(chosen?.kind === 'rows' && Object.fromEntries(chosen.rows)).toMatchObject({
    wal_level: 'replica',
    wal_skip_threshold: '7',
    shared_buffers: '64',
    wal_consistency_checking: 'all',
    parallel_setup_cost: '0',
    statement_timeout: '600000',
  });
});

test('a kill strikes within a COPY and within a long load, and spares a quick one', async () => {
  const { target, run, fileOf } = await started();
  const strike = async (sql: string, atCall: number) => {
    const [statement] = (await traceOf(sql)).operations.filter(isStatement);
    const outcome = await target.interrupt(statement!, { kind: 'crash', atCall });
    await target.crash();
    return outcome;
  };
  await run('CREATE TABLE t (v text);');
  const lines = Array.from({ length: 5000 }, (_, at) => `row ${at}.\n`).join('');
  const heapAfterKill = async () => {
    expect(await strike(`COPY t FROM STDIN;\n${lines}\\.`, 7)).toBeUndefined();
    return readFileSync(await fileOf('t'), 'latin1');
  };
  // On a busy machine, a backend that has yet to wake up looks as if it had loaded all it was sent.
  await expect.poll(heapAfterKill, { timeout: 60_000 }).toContain('row 1999.');
  expect(readFileSync(await fileOf('t')).includes('row 4000.')).toBe(false);
  expect(await strike('COPY missing FROM STDIN;\n1\n\\.', 2)).toMatchObject({ sqlstate: '42P01' });
  expect(
    await strike('INSERT INTO t SELECT 1 FROM generate_series(1, 99999999);', 9),
  ).toBeUndefined();
  expect(await strike("INSERT INTO t VALUES ('x');", 9999)).toEqual({ kind: 'count', count: 1 });
  expect(await run('SELECT * FROM t;')).toEqual([{ kind: 'rows', rows: [['x']] }]);

  const saved = new URL(
    '../../../../traces/corpus/freedoms/unacknowledged-commit.sql',
    import.meta.url,
  );
  const { finding, steps } = await checkTrace(await traceOf(readFileSync(saved, 'utf8')), target);
  expect(finding).toBeUndefined();
  expect(steps.map(({ freedom }) => freedom)).toContain('unacknowledged commit');
});

test("insert records are counted by statement, for users' tables alone", async () => {
  const { target } = await started({ probed: true });
  const trace = await traceOf(`-- @set wal_consistency_checking=all
CREATE TABLE t (k int, v text);
ALTER TABLE t ALTER v SET STORAGE EXTERNAL;
COPY t (k) FROM STDIN;\n1\n2\n3\n\\.
CREATE TABLE u AS SELECT k FROM t;
CREATE MATERIALIZED VIEW m AS SELECT k FROM t WHERE k > 1;
-- @crash
INSERT INTO t VALUES (4, repeat('x', 9000));
CHECKPOINT;
REFRESH MATERIALIZED VIEW m;
BEGIN;
INSERT INTO u SELECT g FROM generate_series(1, 2500) g;
SELECT 1 / 0;
INSERT INTO u VALUES (1);`);
  const { finding, insertRecords } = await checkTrace(trace, target);
  expect(finding).toBeUndefined();
  expect(insertRecords).toEqual({
    COPY: { INSERT: 0, MULTI_INSERT: 1 },
    'CREATE TABLE AS': { INSERT: 3, MULTI_INSERT: 0 },
    'CREATE MATERIALIZED VIEW': { INSERT: 2, MULTI_INSERT: 0 },
    'INSERT VALUES': { INSERT: 1, MULTI_INSERT: 0 },
    REFRESH: { INSERT: 3, MULTI_INSERT: 0 },
    'INSERT SELECT': { INSERT: 2500, MULTI_INSERT: 0 },
  });
  expect((await checkTrace(await traceOf('SELECT 1;'), target)).insertRecords).toEqual({});
});

test('an error in dropping its relations is a finding of the trace that has made them', async () => {
  const setUp = `
    CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
      IF 'stuck' IN (SELECT object_name FROM pg_event_trigger_dropped_objects()) THEN
        RAISE 'it is stuck';
      END IF;
    END $$;
    CREATE EVENT TRIGGER refuse ON sql_drop EXECUTE PROCEDURE refuse()`;
  const { target } = await started({ config: configFile({}, setUp) });
  const findingOf = async (table: string) =>
    (await checkTrace(await traceOf(`CREATE TABLE ${table} (k int);`), target)).finding;
  expect(await findingOf('t')).toBeUndefined();
  expect(await findingOf('stuck')).toMatchObject({
    signature: 'physical/exception',
    observed: { message: expect.stringContaining('cannot be dropped: it is stuck') },
  });
});

test('dropped tables do not pile up in the catalogs', async () => {
  const { reset, run, ask } = await started();
  const columns = Array.from({ length: 100 }, (_, at) => `c${at} int`).join();
  const sizeAfterTraces = async () => {
    for (let trace = 0; trace < 50; trace++) {
      await run(`CREATE TABLE t (${columns});`);
      await reset({});
    }
    return Number(await ask("SELECT pg_relation_size('pg_attribute')"));
  };
  const first = await sizeAfterTraces();
  expect(await sizeAfterTraces()).toBeLessThan(first * 1.2);
});
