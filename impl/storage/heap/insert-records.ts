/**
 * The WAL records of inserts, in PostgreSQL's layout. Block 0 is the heap page. Block 1, if present,
 * is its page of the visibility map.
 *
 *                  block 0's data, per tuple                          main data
 *   INSERT         infomask2, infomask, hoff, rest                    line, flags
 *   MULTI_INSERT   2-aligned: length of rest, then as for INSERT      flags, 0, count, [lines]
 *
 * So a record holds each tuple from its infomask2 on, and the rest of the header follows from the
 * record itself.
 */
import { copyBytes } from '../../wal/bytes.js';
import { INIT_PAGE, RECORD } from '../../wal/record-types.js';
import type { Frame } from '../pages/frame.js';
import type { Xid } from '../transactions/status.js';
import { lineCount, linePointer, T_INFOMASK2, tupleLength, tupleOffset } from './heap-page.js';
import { type Log, MAX_BODY_BYTES, referenceHeap, referenceMap, writeImage } from './page-log.js';
import { packedEnd, packTuples } from './tuple-copy.js';

export const ALL_VISIBLE_CLEARED = 0x01;
export const LAST_IN_BATCH = 0x02;
export const ALL_FROZEN_SET = 0x20;

export const INSERT_LINE = 0;
export const INSERT_FLAGS = 2;
const INSERT_BYTES = 3;

export const MULTI_FLAGS = 0;
export const MULTI_COUNT = 2;
export const MULTI_LINES = 4;

/** Logs the new tuple at `line`. `map` is given if the insert changed it. */
export function logInsert(
  log: Log,
  xid: Xid,
  heap: Frame,
  map: Frame | undefined,
  flags: number,
  line: number,
): void {
  const { records } = log;
  const page = heap.view;
  const init = lineCount(page) === 1;
  const pointer = linePointer(page, line);
  const dataBytes = tupleLength(pointer) - T_INFOMASK2;

  const out = records.begin(MAX_BODY_BYTES);
  const imaged = referenceHeap(log, 0, heap, init, dataBytes);
  const mapImaged = map !== undefined && referenceMap(log, 1, map);
  records.mainDataHeader(INSERT_BYTES);

  if (imaged) writeImage(records, heap);
  else copyBytes(page, tupleOffset(pointer) + T_INFOMASK2, out, records.take(dataBytes), dataBytes);
  if (mapImaged) writeImage(records, map);

  const main = records.take(INSERT_BYTES);
  out.setUint16(main + INSERT_LINE, line, true);
  out.setUint8(main + INSERT_FLAGS, flags);

  const lsn = records.finish(init ? RECORD.insert | INIT_PAGE : RECORD.insert, xid);
  heap.changedAt(lsn);
  map?.changedAt(lsn);
}

/** Logs new tuples: those in the `reused` lines, and then the page's last `appended`. */
export function logMultiInsert(
  log: Log,
  xid: Xid,
  heap: Frame,
  map: Frame | undefined,
  flags: number,
  reused: readonly number[],
  appended: number,
): void {
  const { records } = log;
  const firstAppended = lineCount(heap.view) - appended + 1;
  const init = firstAppended === 1;
  const count = reused.length + appended;
  const listedLines = init ? 0 : count;
  let dataBytes = 0;
  for (const line of reused) dataBytes = packedEnd(heap, line, 1, dataBytes);
  dataBytes = packedEnd(heap, firstAppended, appended, dataBytes);

  const out = records.begin(MAX_BODY_BYTES);
  const imaged = referenceHeap(log, 0, heap, init, dataBytes);
  const mapImaged = map !== undefined && referenceMap(log, 1, map);
  records.mainDataHeader(MULTI_LINES + 2 * listedLines);

  if (imaged) {
    writeImage(records, heap);
  } else {
    let at = records.take(dataBytes);
    for (const line of reused) at = packTuples(heap, line, 1, out, at);
    packTuples(heap, firstAppended, appended, out, at);
  }
  if (mapImaged) writeImage(records, map);

  const main = records.take(MULTI_LINES + 2 * listedLines);
  out.setUint16(main + MULTI_FLAGS, flags, true);
  out.setUint16(main + MULTI_COUNT, count, true);
  for (let index = 0; index < listedLines; index++) {
    const line = index < reused.length ? reused[index]! : firstAppended + index - reused.length;
    out.setUint16(main + MULTI_LINES + 2 * index, line, true);
  }

  const lsn = records.finish(init ? RECORD.multiInsert | INIT_PAGE : RECORD.multiInsert, xid);
  heap.changedAt(lsn);
  map?.changedAt(lsn);
}
