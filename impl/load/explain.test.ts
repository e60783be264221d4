import { expect, test } from 'vitest';
import type { Settings } from '../../traces/language/settings.js';
import { Session, copy } from '../session.testing.js';
import { explainLoad } from './explain.js';
import { PARTITIONS, trigger } from './loads.testing.js';

async function explained(settings: Settings, sql: string): Promise<string[]> {
  const session = new Session(settings);
  await session.run(sql);
  return session.loads.flatMap(explainLoad);
}

test('gives the method, the reason and the batches of each leaf', async () => {
  const sql =
    PARTITIONS +
    trigger('echo', 'BEFORE INSERT ON b', 'INSERT INTO c VALUES (9);') +
    copy('p', [1, 1, 1, 1, 1, 2]);
  expect(await explained({ 'bulkcheck.batch_rows': 2 }, sql)).toEqual([
    'INSERT INTO c in trigger echo: single (INSERT VALUES is never batched)',
    '  c: single (INSERT VALUES is never batched); 1 row on 1 page',
    'COPY p: multi, decided leaf by leaf (buffered)',
    '  a: multi; 5 rows on 1 page; batches 2 x2, 1',
    '  b: single (BEFORE row trigger); 1 row on 1 page',
  ]);
});

test('marks frozen and failed loads, and rows above the byte limit', async () => {
  const rows = copy('t', ['a', 'x'.repeat(99), 'a'], '(FREEZE)');
  const sql = `BEGIN; CREATE TABLE t (v text UNIQUE); ${rows}`;
  expect(await explained({ 'bulkcheck.batch_bytes': 99 }, sql)).toEqual([
    'COPY t: multi (buffered), frozen, failed',
    '  t: multi; 3 rows on 1 page; 1 alone above the byte limit; batches 1 x3',
  ]);
});

test('summarises the middle of a long list of batches', async () => {
  const keys = '12112'.repeat(50).split('');
  const lines = await explained({ 'bulkcheck.strategy': 'adaptive' }, PARTITIONS + copy('p', keys));
  expect(lines[1]).toBe(
    '  a: multi; 150 rows on 1 page; batches 1, 2, 1, 2, [92 more of 1 to 2], 1, 2, 1, 2',
  );
});
