/** Replays the records that insert-records.ts describes. */
import assert from 'node:assert/strict';
import { copyBytes } from '../../wal/bytes.js';
import type { WalRecord } from '../../wal/reader.js';
import type { BlockReference } from '../../wal/record-decoder.js';
import type { Frame } from '../pages/frame.js';
import type { Xid } from '../transactions/status.js';
import { moveToFreeLine } from './free-lines.js';
import {
  addTuple,
  hasFreeLines,
  lineCount,
  setAllVisible,
  T_BITS,
  T_INFOMASK2,
} from './heap-page.js';
import {
  ALL_FROZEN_SET,
  ALL_VISIBLE_CLEARED,
  INSERT_FLAGS,
  INSERT_LINE,
  MULTI_COUNT,
  MULTI_FLAGS,
  MULTI_LINES,
} from './insert-records.js';
import { type Heaps, redoPage } from './page-log.js';
import { ALL_FROZEN, ALL_VISIBLE, setMapBits } from './visibility-map.js';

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
  heaps: Heaps,
  record: WalRecord,
  flags: number,
  restoreTuples: (frame: Frame, reference: BlockReference) => void,
): void {
  const [heapBlock, mapBlock] = record.blocks;
  assert(heapBlock !== undefined, 'an insert refers to its page');
  const frozen = (flags & ALL_FROZEN_SET) !== 0;
  redoPage(heaps, heapBlock, record.end, (heap) => {
    restoreTuples(heap, heapBlock);
    if (frozen || flags & ALL_VISIBLE_CLEARED) setAllVisible(heap.view, frozen);
  });
  if (mapBlock === undefined) return;
  redoPage(heaps, mapBlock, record.end, (map) => {
    setMapBits(map.view, heapBlock.block, frozen ? ALL_VISIBLE | ALL_FROZEN : 0);
  });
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
  const at = addTuple(frame.view, frame.block, length, xid);
  copyBytes(data, from, frame.view, at + T_INFOMASK2, length - T_INFOMASK2);
  const used = hasFreeLines(frame.view) ? moveToFreeLine(frame.view) : lineCount(frame.view);
  assert(used === line, 'redo finds the page as the insert found it');
}
