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
    /^power loss, sync data directory, sync WAL, recovery dies, sync data directory, /,
  );
});
