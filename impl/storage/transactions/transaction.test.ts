import { expect, test } from 'vitest';
import {
  allRecords,
  batchOf,
  commitRows,
  FROZEN,
  insertSingly,
  NO_CHANGES,
  PLAIN,
  range,
  storeWithFile,
  TINY_POOL,
  valuesIn,
} from '../rows.testing.js';
import { openStore } from '../store.js';

test('a command sees earlier commands, and not itself', () => {
  const { store, file } = storeWithFile();
  const transaction = store.begin();
  insertSingly(transaction, file, batchOf([1]));
  expect(valuesIn(transaction, file)).toEqual([]);
  transaction.nextCommand();
  insertSingly(transaction, file, batchOf([2]));
  expect(valuesIn(transaction, file)).toEqual([1]);
});

test('a snapshot never sees transactions that were running or yet to start', () => {
  const { store, file } = storeWithFile();
  commitRows(store, file, [1]);
  const [writer, reader] = [store.begin(), store.begin()];
  insertSingly(writer, file, batchOf([2]));
  const snapshot = reader.snapshot();
  writer.commit(NO_CHANGES);
  commitRows(store, file, [3]);
  // This read leaves hints, which must not mislead the older snapshot.
  expect(valuesIn(reader, file)).toEqual([1, 2, 3]);
  expect(valuesIn(reader, file, snapshot)).toEqual([1]);
});

test('frozen rows show through an older snapshot', () => {
  const { store } = storeWithFile();
  const [writer, reader] = [store.begin(), store.begin()];
  const snapshot = reader.snapshot();
  const file = writer.createFile();
  insertSingly(writer, file, batchOf([1]), FROZEN);
  insertSingly(writer, file, batchOf([2]));
  writer.commit(NO_CHANGES);
  expect(valuesIn(reader, file, snapshot)).toEqual([1]);
});

test('released work commits with its parent, and rolled-back work does not', () => {
  const { disk, store, file } = storeWithFile();
  const transaction = store.begin();
  const outer = transaction.savepoint();
  insertSingly(transaction, file, batchOf([1]));
  transaction.savepoint();
  insertSingly(transaction, file, batchOf([2]));
  transaction.dropFile(file);
  transaction.rollbackTo(outer);
  insertSingly(transaction, file, batchOf([3]));
  transaction.release(outer);
  transaction.nextCommand();
  expect(valuesIn(transaction, file)).toEqual([3]);
  store.checkpoint();
  expect(valuesIn(openStore(disk.imageAfterCrash(), TINY_POOL).begin(), file)).toEqual([]);
  transaction.commit(NO_CHANGES);
  expect(valuesIn(openStore(disk.crash(), TINY_POOL).begin(), file)).toEqual([3]);
});

test('a file is new only to its own subtransaction, and to the parent after release', () => {
  const transaction = storeWithFile().store.begin();
  const outer = transaction.createFile();
  const savepoint = transaction.savepoint();
  const inner = transaction.createFile();
  expect([transaction.isNew(outer), transaction.isNew(inner)]).toEqual([false, true]);
  expect(transaction.isUncommitted(outer)).toBe(true);
  expect(() => transaction.inserter(outer, FROZEN)).toThrow('new file');
  transaction.release(savepoint);
  expect([transaction.isNew(outer), transaction.isNew(inner)]).toEqual([true, true]);
});

test('a dropped file goes at commit, and a created one at abort', () => {
  const { disk, store, file } = storeWithFile();
  for (const end of ['abort', 'commit'] as const) {
    const transaction = store.begin();
    const replacement = transaction.createFile();
    transaction.dropFile(file);
    store.checkpoint();
    expect(disk.list('base')).toEqual([`${file}`, `${replacement}`]);
    transaction[end](NO_CHANGES);
    expect(disk.list('base')).toEqual([`${end === 'abort' ? file : replacement}`]);
  }
});

test('a transaction that writes nothing leaves no trace', () => {
  const { disk, store, file } = storeWithFile();
  commitRows(store, file, range(2000));
  store.checkpoint();
  const digest = disk.digest();
  const recordCount = allRecords(disk).length;
  const transaction = store.begin();
  transaction.inserter(file, PLAIN).insertBatch(batchOf([]));
  expect(valuesIn(transaction, file)).toHaveLength(2000);
  transaction.commit(NO_CHANGES);
  store.begin().abort();
  expect(disk.digest()).toBe(digest);
  store.checkpoint();
  expect(allRecords(disk)).toHaveLength(recordCount + 1);
});

test('entries change with the commit, and come back from the WAL and from a checkpoint', () => {
  const { disk, store } = storeWithFile();
  const long = 'é'.repeat(50_000);
  store.begin().commit(new Map(Object.entries({ a: '1', b: '2' })));
  store.checkpoint();
  store.begin().commit(new Map(Object.entries({ a: undefined, c: long })));
  expect(Object.fromEntries(store.entries)).toEqual({ b: '2', c: long });
  expect([...openStore(disk.crash(), TINY_POOL).entries]).toEqual([...store.entries]);
});

test('an ended transaction refuses further work', () => {
  const { store, file } = storeWithFile();
  const transaction = store.begin();
  transaction.abort();
  expect(() => transaction.inserter(file, PLAIN)).toThrow('open');
  expect(() => transaction.commit(NO_CHANGES)).toThrow('open');
});
