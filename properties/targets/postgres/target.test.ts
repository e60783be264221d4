import { readdirSync, statSync } from 'node:fs';
import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { InputError } from '../../../traces/errors.js';
import { isStatement } from '../../../traces/language/operation.js';
import type { Outcome } from '../../../traces/language/outcome.js';
import { checkTrace } from '../../runner/check.js';
import { scratchFile, traceOf } from '../../script.testing.js';
import { findInstallation } from './installation.js';
import { clusterIn, clusterParent, needsPostgres } from './server.testing.js';
import { PostgresTarget } from './target.js';

needsPostgres();

async function started(statementTimeoutMs?: number) {
  const parent = clusterParent();
  const target = new PostgresTarget(findInstallation(), { timeoutMs: statementTimeoutMs });
  onTestFinished(() => target.close());
  const reset: PostgresTarget['reset'] = async (settings) => {
    vi.stubEnv('TMPDIR', parent);
    await target.reset(settings).finally(() => vi.unstubAllEnvs());
  };
  await reset({});
  const run = async (sql: string) => {
    const outcomes: Outcome[] = [];
    for (const statement of (await traceOf(sql)).operations.filter(isStatement)) {
      outcomes.push(await target.execute(statement));
    }
    return outcomes;
  };
  /** Asks the server what the language cannot, on a connection of the test's own. */
  const ask = async (text: string) => {
    const host = clusterIn(parent).directory;
    const client = new pg.Client({ host, port: 5432, user: 'postgres', database: 'postgres' });
    await client.connect();
    const { rows } = await client.query({ text, rowMode: 'array' }).finally(() => client.end());
    return rows[0]?.[0];
  };
  return { parent, target, reset, run, ask };
}

const brief = (outcome: Outcome) => Object.values(outcome).join(' ');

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
  const { run } = await started();
  const rows = `${'x'.repeat(999)}\n`.repeat(5000);
  const copy = (table: string, data: string) => `\\copy ${table} FROM '${scratchFile('f', data)}'`;
  const script = [
    'CREATE TABLE t (v text);',
    copy('missing', rows),
    copy('t', `a\tb\n${rows}`),
    copy('t', `${rows}a\tb\n`),
    copy('t', ''),
    copy('t', rows),
  ];
  expect((await run(script.join('\n'))).map(brief)).toEqual([
    'done',
    'error 42P01',
    'error 22P04',
    'error 22P04',
    'count 0',
    'count 5000',
  ]);
});

test('a death and a hang are failures, and each next trace gets a live server', async () => {
  const { reset, run, ask } = await started(1000);
  const backend = await ask(`SELECT pid FROM pg_stat_activity
    WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()`);
  process.kill(Number(backend), 'SIGKILL');
  await expect(run('SELECT 1;')).rejects.toThrow('the server died');

  await reset({});
  const endless = "SELECT max(md5(repeat('x', 9999999 + g))) FROM generate_series(1, 999999) g;";
  await expect(run(endless)).rejects.toThrow('the statement hangs');

  await reset({});
  expect(await run('SELECT 1;')).toEqual([{ kind: 'rows', rows: [['1']] }]);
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
