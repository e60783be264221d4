import { appendFileSync, existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { isSimulated } from '../../../../checks/crash/points.js';
import { searchCrashes } from '../../../../checks/crash/search.js';
import { checkTrace } from '../../../../core/run-trace.js';
import { TargetUnavailable } from '../../../../core/target.js';
import { traceOf } from '../../../../script.testing.js';
import { configFile } from '../../../configuration/file.testing.js';
import { withSubject } from '../../../open.js';
import { coverageOn } from '../../../subject.js';
import { clusterParent, needsPostgres } from '../server.testing.js';

needsPostgres();
afterEach(() => void vi.unstubAllEnvs());

const LOAD = `-- @set bulkcheck.witness=power_loss
  CREATE TABLE t (k int PRIMARY KEY) TABLESPACE spare; CHECKPOINT;
  INSERT INTO t SELECT g FROM generate_series(1, 1000) g;`;

test('a server keeps what it has acknowledged, in a statement, in recovery and in a search', async () => {
  // This extension writes one file both through stdio and without.
  const config = configFile({ serverSettings: { shared_preload_libraries: 'pg_stat_statements' } });
  await withSubject('postgres', { config }, async ({ target }) => {
    const trace = await traceOf(`${LOAD}
      -- @crash then atCall=2 diskSeed=3
      INSERT INTO t VALUES (0);
      -- @crash atCall=1
      SELECT count(*) FROM t;`);
    expect(isSimulated(target)).toBe(true);
    const images = [];
    const { result, failure } = await searchCrashes(trace, target, { effort: 4 }, (it) =>
      images.push(it),
    );
    expect(failure).toBeUndefined();
    expect(result.witnessed?.powerLosses).toBe(3);
    expect(result.steps.map(({ freedom }) => freedom)).toContain('unacknowledged commit');
    expect(images.length).toBeGreaterThan(1);
  });
});

test('without fsync a commit is lost, and the finding names a file', async () => {
  const config = configFile({ serverSettings: { fsync: 'off' } });
  await withSubject('postgres', { config }, async (subject) => {
    const trace = await traceOf(`${LOAD}\n-- @crash`);
    expect((await checkTrace(trace, subject.target)).finding?.property).toBe('recovery');
    expect((await subject.lostWrites(trace)).join('\n')).toMatch(
      /^(pg_wal|pg_xact|pg_tblspc|base|global)\/.*: unsynced writes to \d+ pages?, at byte [\d,]+/,
    );
    const killed = await traceOf(`${LOAD}\n-- @crash restart`);
    await subject.target.close();
    expect((await checkTrace(killed, subject.target)).finding).toBeUndefined();
  });
});

test('a write that the journal has missed is our fault, and nothing stays behind', async () => {
  const parent = clusterParent();
  vi.stubEnv('TMPDIR', parent);
  await withSubject('postgres', {}, async ({ target }) => {
    await target.reset({ 'bulkcheck.witness': 'power_loss' });
    const paths = readdirSync(parent).map((name) => join(parent, name, 'data/pg_ident.conf'));
    appendFileSync(paths.find(existsSync), '\n');
    const crash = target.crash({ kind: 'crash' });
    await expect(crash).rejects.toThrow(TargetUnavailable);
    await expect(crash).rejects.toThrow('does not rebuild pg_ident.conf');
  });
  expect(readdirSync(parent)).toEqual([]);
});

test('a witness that the configuration rules out is not checked, with the reason', async () => {
  const config = configFile({ serverSettings: { wal_level: 'minimal' }, without: ['powerLoss'] });
  await withSubject('postgres', { config }, async (subject) => {
    expect(coverageOn(subject).unchecked).toEqual(
      expect.arrayContaining([
        'power loss',
        'a standby: the configuration sets wal_level=minimal',
        'logical decoding: the configuration sets wal_level=minimal',
      ]),
    );
  });
});

test('a prepared transaction outlives a recovery that has removed its file with a warning', async () => {
  const path = join(import.meta.dirname, '../../../../../traces/corpus/warnings');
  const trace = await traceOf(readFileSync(join(path, 'future-two-phase-file.sql'), 'utf8'));
  await withSubject('postgres', {}, async ({ target }) => {
    const { finding, witnessed } = await checkTrace(trace, target);
    expect(finding).toBeUndefined();
    expect(witnessed?.powerLosses).toBe(2);
  });
});
