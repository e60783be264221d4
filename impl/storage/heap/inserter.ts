/**
 * Puts tuples on pages. Both ways in take the same steps, once per WAL record:
 *
 *   choose a page -> fetch its map page, if the bits change -> add tuples -> log
 *
 * Only the first two steps can evict a page or start a checkpoint, so no page is ever written with a
 * change that is not yet logged.
 */
import { SqlError } from '../../../traces/errors.js';
import { note } from '../../events.js';
import { align8, viewOf } from '../../wal/bytes.js';
import { NO_LSN, PAGE_BYTES } from '../../wal/framing.js';
import { type InsertOptions, MAX_TUPLE_BYTES, type TupleBatch, type TupleId } from '../api.js';
import type { Frame } from '../pages/fork.js';
import { NO_XID, type Xid } from '../xids.js';
import { NO_BLOCK } from './free-space.js';
import type { HeapFile } from './heap-files.js';
import {
  XMAX_INVALID,
  XMIN_FROZEN,
  freeBytes,
  hasFreeLines,
  isAllVisible,
  lineCount,
  moveToFreeLine,
  setAllVisible,
  tupleId,
} from './heap-page.js';
import {
  ALL_FROZEN_SET,
  ALL_VISIBLE_CLEARED,
  LAST_IN_BATCH,
  logInsert,
  logMultiInsert,
} from './insert-records.js';
import type { StoreContext } from './page-log.js';
import { type Stamp, copyToPage } from './tuple-copy.js';
import { ALL_FROZEN, ALL_VISIBLE, mapPageFor, mark, markVisible } from './visibility-map.js';

/** A page with this much room takes any tuple that fits, whatever the fillfactor. */
const NEARLY_EMPTY_BYTES = 8016;

const NO_LINES: readonly number[] = [];

export class HeapInserter {
  private readonly reservedBytes: number;
  private readonly stamp: Stamp;
  /** A single tuple goes onto its page as a batch of one. */
  private readonly one = { offsets: new Int32Array(1), lengths: new Int32Array(1), count: 1 };
  /** The last page used. The pool may have given the frame to another page since. */
  private frame: Frame | undefined = undefined;

  constructor(
    private readonly store: StoreContext,
    private readonly file: HeapFile,
    private readonly options: InsertOptions,
    commandId: number,
    /** Asked for only when there is a row to write. */
    private readonly xid: () => Xid,
  ) {
    this.reservedBytes = Math.floor((PAGE_BYTES * (100 - options.fillfactor)) / 100);
    const infomask = options.frozen ? XMAX_INVALID | XMIN_FROZEN : XMAX_INVALID;
    this.stamp = { xmin: NO_XID, cmin: commandId, infomask };
  }

  /** One tuple, laid out as in a batch, and one Heap/INSERT record. Fastest if `bytes` is reused. */
  insert(bytes: Buffer, start: number, length: number): TupleId {
    const { store, file } = this;
    const heap = this.pageFor(length);
    const flags = this.markFlags(heap);
    const map = flags === 0 ? undefined : mapPageFor(store, heap);
    const ownMap = map && this.markInline(heap, map, flags);
    const line = this.addOne(heap, viewOf(bytes), start, length);
    if (file.logsChanges) logInsert(store, this.stamp.xmin, heap, ownMap, flags, line);
    else leaveUnlogged(heap, ownMap);
    if (map !== undefined && ownMap === undefined) this.markSeparately(heap, map);
    return tupleId(heap.block, line);
  }

  /** One Heap2/MULTI_INSERT record per page touched. Fills `ids`, if given, in the batch's order. */
  insertBatch(batch: TupleBatch, ids?: Float64Array): void {
    for (let done = 0; done < batch.count;) done = this.fillPage(batch, done, ids);
  }

  /** Puts tuples from `first` on onto one page, in one record. Returns the first that it left. */
  private fillPage(batch: TupleBatch, first: number, ids: Float64Array | undefined): number {
    const { store, file } = this;
    const source = viewOf(batch.bytes);
    const heap = this.pageFor(batch.lengths[first]!);
    const linesBefore = lineCount(heap.view);

    let flags = this.markFlags(heap);
    const map = flags === 0 ? undefined : mapPageFor(store, heap);
    const ownMap = map && this.markInline(heap, map, flags);

    const reused = hasFreeLines(heap.view) ? this.fillFreeLines(heap, batch, first) : NO_LINES;
    const next = first + reused.length;
    const appended =
      next === first || this.fits(heap, batch, next)
        ? copyToPage(heap, this.stamp, source, batch, next, this.reservedBytes)
        : 0;
    if (ids !== undefined) {
      const block = tupleId(heap.block, 0);
      for (let i = 0; i < reused.length; i++) ids[first + i] = block + reused[i]!;
      for (let i = 0; i < appended; i++) ids[next + i] = block + linesBefore + 1 + i;
    }

    if (next + appended === batch.count) flags |= LAST_IN_BATCH;
    if (!file.logsChanges) leaveUnlogged(heap, ownMap);
    else logMultiInsert(store, this.stamp.xmin, heap, ownMap, flags, reused, appended);
    if (map !== undefined && ownMap === undefined) this.markSeparately(heap, map);
    return next + appended;
  }

  /** Frozen tuples mark a page that they start and keep the marks that they find. Others clear them. */
  private markFlags(heap: Frame): number {
    if (this.options.frozen) return lineCount(heap.view) === 0 ? ALL_FROZEN_SET : 0;
    return isAllVisible(heap.view) ? ALL_VISIBLE_CLEARED : 0;
  }

  /** Makes the change that `flags` announce. Returns the map page, if the insert's record covers it. */
  private markInline(heap: Frame, map: Frame, flags: number): Frame | undefined {
    if (flags === ALL_FROZEN_SET && this.store.options.separateVisibilityRecords) {
      setAllVisible(heap.view, true);
      return undefined;
    }
    mark(heap, map, flags === ALL_FROZEN_SET ? ALL_VISIBLE | ALL_FROZEN : 0);
    return map;
  }

  private markSeparately(heap: Frame, map: Frame): void {
    markVisible(this.store, heap, map, ALL_VISIBLE | ALL_FROZEN, NO_XID);
  }

  /** The tuple at `first` is known to fit. Returns the lines that were filled. */
  private fillFreeLines(heap: Frame, batch: TupleBatch, first: number): number[] {
    const source = viewOf(batch.bytes);
    const lines: number[] = [];
    note?.('free line reused by a batch');
    let next = first;
    do lines.push(this.addOne(heap, source, batch.offsets[next]!, batch.lengths[next]!));
    while (this.fits(heap, batch, ++next) && hasFreeLines(heap.view));
    return lines;
  }

  private fits(heap: Frame, { lengths, count }: TupleBatch, index: number): boolean {
    return index < count && align8(lengths[index]!) + this.reservedBytes <= freeBytes(heap.view);
  }

  /** Returns the tuple's line. */
  private addOne(heap: Frame, source: DataView, start: number, length: number): number {
    this.one.offsets[0] = start;
    this.one.lengths[0] = length;
    copyToPage(heap, this.stamp, source, this.one, 0, 0);
    return hasFreeLines(heap.view) ? moveToFreeLine(heap.view) : lineCount(heap.view);
  }

  private pageFor(length: number): Frame {
    if (length > MAX_TUPLE_BYTES) throw new SqlError('programLimitExceeded');
    const aligned = align8(length);
    const neededBytes = Math.max(
      aligned,
      Math.min(aligned + this.reservedBytes, NEARLY_EMPTY_BYTES),
    );
    const { frame, file } = this;
    const stillTarget = frame?.owner === file.heap && frame.block === file.targetBlock;
    if (stillTarget && neededBytes <= freeBytes(frame.view)) return frame;

    this.stamp.xmin = this.xid();
    this.store.checkpointIfDue();
    this.frame = this.findPage(neededBytes);
    file.targetBlock = this.frame.block;
    return this.frame;
  }

  /** PostgreSQL's order: the last page used, the free space map, the file's last page, a new one. */
  private findPage(neededBytes: number): Frame {
    const { heap, freeSpace, targetBlock } = this.file;
    const { appendOnly } = this.options;
    let block = targetBlock;
    if (block === NO_BLOCK && !appendOnly) block = freeSpace.search(neededBytes);
    if (block === NO_BLOCK) block = heap.pages - 1;
    while (block !== NO_BLOCK) {
      const frame = this.store.pool.read(heap, block);
      if (neededBytes <= freeBytes(frame.view)) return frame;
      if (appendOnly) break;
      freeSpace.record(block, freeBytes(frame.view));
      block = freeSpace.search(neededBytes);
    }
    return this.store.pool.formatted(heap, heap.pages);
  }
}

function leaveUnlogged(heap: Frame, map: Frame | undefined): void {
  heap.changedAt(NO_LSN);
  map?.changedAt(NO_LSN);
}
