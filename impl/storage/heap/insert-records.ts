/**
 * The WAL records of inserts, in PostgreSQL's layout. Block 0 is the heap page. Block 1, if present,
 * is its page of the visibility map.
 *
 *                  block 0's data, per tuple                          main data
 *   INSERT         infomask2, infomask, hoff, rest                    line, flags
 *   MULTI_INSERT   2-aligned: length of rest, then as for INSERT      flags, 0, count, [lines]
 *
 * So a record holds each tuple from its infomask2 on, and the rest of the header follows from the
 * record itself. The first change to a page after a checkpoint logs an image of the page instead.
 * Redo thus never starts from what the disk holds, which may be torn.
 */
import { copyBytes } from '../../wal/bytes.js';
import { PAGE_BYTES } from '../../wal/framing.js';
import { type Lsn, NO_LSN } from '../../wal/lsn.js';
import type { RecordBuilder } from '../../wal/record-builder.js';
import { WILL_INIT } from '../../wal/record-layout.js';
import { INIT_PAGE, RECORD } from '../../wal/record-types.js';
import type { Frame } from '../pages/frame.js';
import { pageLower, pageLsn, pageUpper } from '../pages/page.js';
import type { Xid } from '../transactions/status.js';
import { lineCount, linePointer, T_INFOMASK2, tupleLength, tupleOffset } from './heap-page.js';
import { packedBytes, packTuples } from './tuple-copy.js';

export const ALL_VISIBLE_CLEARED = 0x01;
export const LAST_IN_BATCH = 0x02;
export const ALL_FROZEN_SET = 0x20;

export const INSERT_LINE = 0;
export const INSERT_FLAGS = 2;
const INSERT_BYTES = 3;

export const MULTI_FLAGS = 0;
export const MULTI_COUNT = 2;
export const MULTI_LINES = 4;

/** Two images, with headers and a full list of lines. */
const MAX_BODY_BYTES = 2 * PAGE_BYTES + 1024;

export interface Log {
  readonly records: RecordBuilder;
  /** Where redo would start after a crash now. */
  readonly redoLsn: Lsn;
}

/** Logs the page's last tuple. `map` is given if the insert changed it. */
export function logInsert(
  log: Log,
  xid: Xid,
  heap: Frame,
  map: Frame | undefined,
  flags: number,
): void {
  const { records } = log;
  const page = heap.view;
  const line = lineCount(page);
  const pointer = linePointer(page, line);
  const dataBytes = tupleLength(pointer) - T_INFOMASK2;

  const out = records.begin(MAX_BODY_BYTES);
  const imaged = referenceHeap(log, heap, line === 1, dataBytes);
  const mapImaged = map !== undefined && referenceMap(log, map);
  records.mainDataHeader(INSERT_BYTES);

  if (imaged) records.image(heap.bytes, pageLower(page), pageUpper(page));
  else copyBytes(page, tupleOffset(pointer) + T_INFOMASK2, out, records.take(dataBytes), dataBytes);
  if (mapImaged) records.image(map.bytes, 0, 0);

  const main = records.take(INSERT_BYTES);
  out.setUint16(main + INSERT_LINE, line, true);
  out.setUint8(main + INSERT_FLAGS, flags);

  const lsn = records.finish(line === 1 ? RECORD.insert | INIT_PAGE : RECORD.insert, xid);
  heap.changedAt(lsn);
  map?.changedAt(lsn);
}

/** Logs the page's last `count` tuples. */
export function logMultiInsert(
  log: Log,
  xid: Xid,
  heap: Frame,
  map: Frame | undefined,
  flags: number,
  count: number,
): void {
  const { records } = log;
  const page = heap.view;
  const firstLine = lineCount(page) - count + 1;
  const init = firstLine === 1;
  const dataBytes = packedBytes(heap, firstLine, count);
  const listedLines = init ? 0 : count;

  const out = records.begin(MAX_BODY_BYTES);
  const imaged = referenceHeap(log, heap, init, dataBytes);
  const mapImaged = map !== undefined && referenceMap(log, map);
  records.mainDataHeader(MULTI_LINES + 2 * listedLines);

  if (imaged) records.image(heap.bytes, pageLower(page), pageUpper(page));
  else packTuples(heap, firstLine, count, out, records.take(dataBytes));
  if (mapImaged) records.image(map.bytes, 0, 0);

  const main = records.take(MULTI_LINES + 2 * listedLines);
  out.setUint16(main + MULTI_FLAGS, flags, true);
  out.setUint16(main + MULTI_COUNT, count, true);
  for (let index = 0; index < listedLines; index++) {
    out.setUint16(main + MULTI_LINES + 2 * index, firstLine + index, true);
  }

  const lsn = records.finish(init ? RECORD.multiInsert | INIT_PAGE : RECORD.multiInsert, xid);
  heap.changedAt(lsn);
  map?.changedAt(lsn);
}

/** Returns whether the record must carry an image. */
function referenceHeap(log: Log, heap: Frame, init: boolean, dataBytes: number): boolean {
  const imaged = !init && pageLsn(heap.view) <= log.redoLsn;
  if (imaged) log.records.imageHeader(0, heap, pageLower(heap.view), pageUpper(heap.view));
  else log.records.blockHeader(0, heap, init ? WILL_INIT : 0, dataBytes);
  return imaged;
}

/** A map page keeps its bits where other pages have their hole, so its image is whole. */
function referenceMap(log: Log, map: Frame): boolean {
  const lsn = pageLsn(map.view);
  const imaged = lsn !== NO_LSN && lsn <= log.redoLsn;
  if (imaged) log.records.imageHeader(1, map, 0, 0);
  else log.records.blockHeader(1, map, lsn === NO_LSN ? WILL_INIT : 0, 0);
  return imaged;
}
