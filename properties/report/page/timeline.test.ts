import { expect, test } from 'vitest';
import { traceOf } from '../../script.testing.js';
import { timelineOf } from './timeline.js';

async function shown(sql: string): Promise<string[]> {
  const timeline = await timelineOf(await traceOf(`CREATE TABLE t (k int);\n${sql}`));
  return timeline
    .slice(1)
    .map((events) => events.map(({ label, isLost }) => (isLost ? `~${label}~` : label)).join(', '));
}

test('a commit writes its records, and then syncs them', async () => {
  expect(await shown('INSERT INTO t VALUES (1), (2);')).toEqual([
    'write WAL, Heap/INSERT+INIT, Heap/INSERT, Transaction/COMMIT, sync WAL',
  ]);
});

test('a crash is marked where it strikes, with the records that it loses', async () => {
  const [insert, crash] = await shown(
    'INSERT INTO t VALUES (1);\n-- @crash atCall=2 then atCall=2\n',
  );
  expect(insert).toBe('write WAL, ~Heap/INSERT+INIT~, ~Transaction/COMMIT~, crash before sync WAL');
  expect(crash).toMatch(
    /^power loss, sync data directory, recovery dies before sync WAL, sync data directory, /,
  );
});

test('a recovery that ends before its crash has done all its calls', async () => {
  const [, whole] = await shown('INSERT INTO t VALUES (1);\n-- @crash\n');
  const [, twice] = await shown('INSERT INTO t VALUES (1);\n-- @crash then atCall=1000\n');
  expect(twice).toContain(`${whole}, crash after recovery, `);
});

test('records that are synced outlive any number of crashes and checkpoints', async () => {
  const steps = await shown(
    'INSERT INTO t VALUES (1);\n-- @crash\nCHECKPOINT;\n-- @crash\n-- @crash\n',
  );
  expect(steps.join()).not.toContain('~');
});

test("the runner's own ROLLBACK is no part of the last operation", async () => {
  const load = 'BEGIN; CREATE TABLE u AS SELECT 1 AS k;';
  expect(await shown(load)).toEqual((await shown(`${load} ROLLBACK;`)).slice(0, -1));
});
