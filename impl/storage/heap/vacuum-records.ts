/**
 * The changes that VACUUM makes to a page, each with its record in PostgreSQL's layout and its redo.
 *
 *                 the page's data                                    main data
 *   PRUNE         the freed lines                                    newest xid removed, 0, 0
 *   FREEZE_PAGE   per tuple: xmax, line, infomask2, infomask, 0, 0   cutoff xid, count
 */
import type { WalRecord } from '../../wal/reader.js';
import { RECORD } from '../../wal/record-types.js';
import type { Frame } from '../pages/frame.js';
import { NO_XID, type Xid } from '../transactions/status.js';
import { prune } from './free-lines.js';
import type { HeapFile } from './heap-files.js';
import * as layout from './heap-page.js';
import { type Heaps, type Log, logChange, redoPage } from './page-log.js';

const PRUNE_BYTES = 8;

const FREEZE_COUNT = 4;
const FREEZE_BYTES = 6;
const PLAN_LINE = 4;
const PLAN_INFOMASK2 = 6;
const PLAN_INFOMASK = 8;
const PLAN_BYTES = 12;

export function pruneLines(
  log: Log,
  file: HeapFile,
  heap: Frame,
  lines: readonly number[],
  newestRemoved: Xid,
): void {
  prune(heap, lines);
  const data = Buffer.from(Uint16Array.from(lines).buffer);
  const main = Buffer.alloc(PRUNE_BYTES);
  main.writeUInt32LE(newestRemoved);
  logChange(log, file, { type: RECORD.prune, xid: NO_XID, pages: [heap], data, main });
}

export function redoPrune(heaps: Heaps, { blocks, end }: WalRecord): void {
  const { bytes } = blocks[0]!.data;
  const lines = Array.from({ length: bytes.length / 2 }, (_, i) => bytes.readUInt16LE(2 * i));
  redoPage(heaps, blocks[0]!, end, (heap) => prune(heap, lines));
}

/** Freezing also forgets a delete that aborted. */
export function freezeLines(
  log: Log,
  file: HeapFile,
  heap: Frame,
  lines: readonly number[],
  cutoff: Xid,
): void {
  const page = heap.view;
  const data = Buffer.alloc(PLAN_BYTES * lines.length);
  lines.forEach((line, index) => {
    const tuple = layout.tupleOffset(layout.usedLinePointer(page, line));
    const infomask2 = page.getUint16(tuple + layout.T_INFOMASK2, true);
    const infomask = page.getUint16(tuple + layout.T_INFOMASK, true);
    const plan = index * PLAN_BYTES;
    data.writeUInt16LE(line, plan + PLAN_LINE);
    data.writeUInt16LE(infomask2 & ~layout.KEYS_UPDATED, plan + PLAN_INFOMASK2);
    data.writeUInt16LE(infomask | layout.XMIN_FROZEN | layout.XMAX_INVALID, plan + PLAN_INFOMASK);
  });
  applyPlans(page, data);
  const main = Buffer.alloc(FREEZE_BYTES);
  main.writeUInt32LE(cutoff);
  main.writeUInt16LE(lines.length, FREEZE_COUNT);
  logChange(log, file, { type: RECORD.freezePage, xid: NO_XID, pages: [heap], data, main });
}

export function redoFreeze(heaps: Heaps, { blocks, end }: WalRecord): void {
  redoPage(heaps, blocks[0]!, end, ({ view }) => applyPlans(view, blocks[0]!.data.bytes));
}

function applyPlans(page: DataView, plans: Buffer): void {
  for (let plan = 0; plan < plans.length; plan += PLAN_BYTES) {
    const line = plans.readUInt16LE(plan + PLAN_LINE);
    const tuple = layout.tupleOffset(layout.usedLinePointer(page, line));
    page.setUint32(tuple + layout.T_XMAX, plans.readUInt32LE(plan), true);
    page.setUint16(tuple + layout.T_INFOMASK2, plans.readUInt16LE(plan + PLAN_INFOMASK2), true);
    page.setUint16(tuple + layout.T_INFOMASK, plans.readUInt16LE(plan + PLAN_INFOMASK), true);
  }
}
