/** Replays the records that insert-records.ts describes. */
import assert from 'node:assert/strict';
import { copyBytes } from '../../wal/bytes.js';
import type { WalRecord } from '../../wal/reader.js';
import { type BlockReference, restoreImage } from '../../wal/record-decoder.js';
import type { BufferPool } from '../pages/buffer-pool.js';
import type { Fork } from '../pages/fork.js';
import type { Frame } from '../pages/frame.js';
import type { Xid } from '../transactions/status.js';
import type { HeapFiles } from './heap-files.js';
import { addTuple, lineCount, setAllVisible, T_BITS, T_INFOMASK2 } from './heap-page.js';
import {
  ALL_FROZEN_SET,
  INSERT_FLAGS,
  INSERT_LINE,
  MULTI_COUNT,
  MULTI_FLAGS,
  MULTI_LINES,
} from './insert-records.js';
import { ALL_FROZEN, ALL_VISIBLE, setMapBits } from './visibility-map.js';

interface Heaps {
  readonly pool: BufferPool;
  readonly files: HeapFiles;
}

export function redoInsert(heaps: Heaps, record: WalRecord): void {
  const main = record.main.view;
  redoPages(heaps, record, main.getUint8(INSERT_FLAGS), (frame, { data }) => {
    const line = main.getUint16(INSERT_LINE, true);
    restoreTuple(frame, line, record.xid, data.view, 0, T_INFOMASK2 + data.bytes.length);
  });
}

export function redoMultiInsert(heaps: Heaps, record: WalRecord): void {
  const main = record.main.view;
  redoPages(heaps, record, main.getUint8(MULTI_FLAGS), (frame, { data, willInit }) => {
    let at = 0;
    for (let index = 0; index < main.getUint16(MULTI_COUNT, true); index++) {
      at += at & 1;
      const line = willInit ? index + 1 : main.getUint16(MULTI_LINES + 2 * index, true);
      const length = T_BITS + data.view.getUint16(at, true);
      restoreTuple(frame, line, record.xid, data.view, at + 2, length);
      at += 2 + length - T_INFOMASK2;
    }
  });
}

function redoPages(
  { pool, files }: Heaps,
  record: WalRecord,
  flags: number,
  restoreTuples: (frame: Frame, reference: BlockReference) => void,
): void {
  const [heapBlock, mapBlock] = record.blocks;
  assert(heapBlock !== undefined, 'an insert refers to its page');
  const file = files.get(heapBlock.file);
  const frozen = (flags & ALL_FROZEN_SET) !== 0;

  const heap = pageFor(pool, file.heap, heapBlock);
  if (heapBlock.image === undefined) restoreTuples(heap, heapBlock);
  if (mapBlock !== undefined) setAllVisible(heap.view, frozen);
  heap.changedAt(record.end);

  if (mapBlock === undefined) return;
  const map = pageFor(pool, file.map, mapBlock);
  setMapBits(map.view, heapBlock.block, frozen ? ALL_VISIBLE | ALL_FROZEN : 0);
  map.changedAt(record.end);
}

/** A page is read only if this same redo has rebuilt it before, so no LSN needs comparing. */
function pageFor(pool: BufferPool, fork: Fork, reference: BlockReference): Frame {
  if (reference.willInit) return pool.formatted(fork, reference.block);
  if (reference.image === undefined) return pool.read(fork, reference.block);
  const frame = pool.zeroed(fork, reference.block);
  restoreImage(reference.image, frame.bytes);
  return frame;
}

/** cmin is not logged: it matters only to a transaction that the crash has ended. */
function restoreTuple(
  frame: Frame,
  line: number,
  xid: Xid,
  data: DataView,
  from: number,
  length: number,
): void {
  assert(line === lineCount(frame.view) + 1, 'redo finds the page as the insert found it');
  const at = addTuple(frame.view, frame.block, length, xid);
  copyBytes(data, from, frame.view, at + T_INFOMASK2, length - T_INFOMASK2);
}
