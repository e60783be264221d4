/** Under `wal_level=minimal` a new file is in no record until its commit, which logs it or syncs it. */
import assert from 'node:assert/strict';
import type { Schema } from '../../../impl/schema.js';
import { decodeMessage } from '../../../impl/storage/transactions/records.js';
import { RECORD } from '../../../impl/wal/record-layout.js';
import { tableNamed } from '../../../traces/binder/catalog.js';
import { PAGE_BYTES } from '../disk/page.js';
import type { LoadCheck, Observation } from './rerun.js';

/** For a trace that sets none. Generated files have a few pages, so they lie below, at and above it. */
const THRESHOLD_KB = 16;
const IMAGES_PER_RECORD = 32;

const filesIn = ({ files }: Schema): Set<number | undefined> =>
  new Set([...files.values()].flatMap((f) => [f.heap, f.toast]));

export const WAL_SKIPPING: LoadCheck = {
  name: 'wal-skipping',
  title: 'files that skip the WAL',
  needs: 'rerun',
  moments: ['statement'],
  run(rerun, { wal_skip_threshold = THRESHOLD_KB }) {
    const observations = rerun({ wal_level: 'minimal', wal_skip_threshold });
    return observations.reduce((sum, seen) => sum + checkStatement(seen), 0);
  },
};

/** Returns how many files were logged or synced. */
function checkStatement(seen: Observation): number {
  const { records, before, after, marks, events, settings } = seen;
  let oldFiles: Set<number | undefined> | undefined;
  const isOld = (file: number): boolean => (oldFiles ??= filesIn(before.committed)).has(file);
  for (const { type, blocks } of records.filter(({ type }) => type !== RECORD.sequence)) {
    const isOfNew = type === RECORD.pageImages;
    assert(!blocks.some(({ file }) => isOld(file) === isOfNew), 'only new files skip WAL');
  }

  const imaged = new Map<number, number[]>();
  for (const { blocks } of records.filter(({ type }) => type === RECORD.pageImages)) {
    for (const [at, { file, fork, block }] of blocks.entries()) {
      const pages = imaged.get(file) ?? [0, 0];
      assert.equal(block, pages[Math.sign(fork)]!++, 'each page is logged once');
      assert.equal(at, block % IMAGES_PER_RECORD, 'a record of images is as full as it may be');
      imaged.set(file, pages);
    }
  }
  const messages = records.filter(({ type }) => type === RECORD.message).map(decodeMessage);
  const synced = new Map(messages.flatMap((m) => m.synced).map(([id, ...pages]) => [id, pages]));
  const isSmall = (pages: number[]): boolean =>
    (pages[0]! + pages[1]!) * PAGE_BYTES < settings.wal_skip_threshold * 1024;
  assert([...imaged.values()].every(isSmall), 'a file is logged only below the threshold');
  assert(![...synced.values()].some(isSmall), 'a file is synced only from the threshold on');
  assert(![...synced.keys()].some(isOld), 'only a new file is synced');

  const { files, catalog } = after.committed;
  for (const name of files.keysChangedSince(before.committed.files)) {
    const heap = files.get(name)?.heap;
    if (heap === undefined) continue;
    const isDue =
      heap !== before.committed.files.get(name)?.heap && !tableNamed(catalog, name).unlogged;
    const [pages = 0] = imaged.get(heap) ?? synced.get(heap) ?? [];
    assert.equal(pages, isDue ? marks.get(name)!.length : 0, 'a commit secures every page');
  }
  const count = (how: string): number =>
    events.filter((e) => e === `new file ${how} at commit`).length;
  assert.deepEqual(
    [count('logged'), count('synced')],
    [imaged.size, synced.size],
    'the events that are counted',
  );
  return imaged.size + synced.size;
}
