/**
 * Puts tuples on pages. Both ways in take the same steps, once per WAL record:
 *
 *   choose a page -> fetch its map page, if the bits change -> add tuples -> log
 *
 * Only the first two steps can evict a page or start a checkpoint, so no page is ever written with a
 * change that is not yet logged.
 */
import { SqlError } from '../../../traces/errors.js';
import { align8, copyBytes, type Memory, memoryOf } from '../../wal/bytes.js';
import { PAGE_BYTES } from '../../wal/framing.js';
import {
  type HeapInserter,
  type InsertOptions,
  MAX_TUPLE_BYTES,
  type TupleBatch,
  type TupleId,
} from '../api.js';
import type { Cluster } from '../cluster.js';
import type { Frame } from '../pages/frame.js';
import { NO_XID, type Xid } from '../transactions/status.js';
import { NO_BLOCK } from './free-space.js';
import type { HeapFile } from './heap-files.js';
import {
  addTuple,
  CONTENT_BITS,
  freeBytes,
  isAllVisible,
  lineCount,
  MIN_TUPLE_BYTES,
  setAllVisible,
  T_HOFF,
  T_INFOMASK2,
  tupleId,
  XMAX_INVALID,
  XMIN_FROZEN,
} from './heap-page.js';
import {
  ALL_FROZEN_SET,
  ALL_VISIBLE_CLEARED,
  LAST_IN_BATCH,
  logInsert,
  logMultiInsert,
} from './insert-records.js';
import { ALL_FROZEN, ALL_VISIBLE, mapBlockOf, setMapBits } from './visibility-map.js';

/** A page with this much room takes any tuple that fits, whatever the fillfactor. */
const NEARLY_EMPTY_BYTES = 8016;

const NO_SOURCE = memoryOf(Buffer.alloc(0));

/** Whose rows these are. The xid is asked for only when there is a row to write. */
export interface Author {
  readonly commandId: number;
  xid(): Xid;
}

export class Inserter implements HeapInserter {
  private readonly reservedBytes: number;
  private readonly visibilityBits: number;
  private xid = NO_XID;
  /** The last page used. The pool may have given the frame to another page since. */
  private frame: Frame | undefined = undefined;
  private source: Memory = NO_SOURCE;

  constructor(
    private readonly cluster: Cluster,
    private readonly file: HeapFile,
    private readonly options: InsertOptions,
    private readonly author: Author,
  ) {
    this.reservedBytes = Math.floor((PAGE_BYTES * (100 - options.fillfactor)) / 100);
    this.visibilityBits = options.frozen ? XMAX_INVALID | XMIN_FROZEN : XMAX_INVALID;
  }

  insert(bytes: Buffer, start: number, length: number): TupleId {
    const heap = this.pageFor(length);
    const map = isAllVisible(heap.view) ? this.mark(heap, false) : undefined;
    this.place(heap, this.viewOf(bytes), start, length);
    logInsert(this.cluster, this.xid, heap, map, map === undefined ? 0 : ALL_VISIBLE_CLEARED);
    return tupleId(heap.block, lineCount(heap.view));
  }

  insertBatch(batch: TupleBatch, ids?: Float64Array): void {
    for (let done = 0; done < batch.count;) {
      const heap = this.pageFor(batch.lengths[done]!);
      const linesBefore = lineCount(heap.view);

      let flags = 0;
      if (this.options.frozen && linesBefore === 0) flags = ALL_FROZEN_SET;
      if (!this.options.frozen && isAllVisible(heap.view)) flags = ALL_VISIBLE_CLEARED;
      const map = flags === 0 ? undefined : this.mark(heap, flags === ALL_FROZEN_SET);

      const count = this.fill(heap, batch, done);
      if (ids !== undefined) {
        const firstId = tupleId(heap.block, linesBefore + 1);
        for (let index = 0; index < count; index++) ids[done + index] = firstId + index;
      }
      done += count;
      if (done === batch.count) flags |= LAST_IN_BATCH;
      logMultiInsert(this.cluster, this.xid, heap, map, flags, count);
    }
  }

  /** Places the tuple at `first`, which fits, and all that fit after it. Returns how many. */
  private fill(heap: Frame, batch: TupleBatch, first: number): number {
    const { offsets, lengths, count } = batch;
    const source = this.viewOf(batch.bytes);
    let next = first;
    do {
      this.place(heap, source, offsets[next]!, lengths[next]!);
      next++;
    } while (next < count && align8(lengths[next]!) + this.reservedBytes <= freeBytes(heap.view));
    return next - first;
  }

  private place(heap: Frame, source: DataView, start: number, length: number): void {
    if (length < MIN_TUPLE_BYTES) throw new RangeError('a tuple is shorter than its header');
    const page = heap.view;
    const at = addTuple(page, heap.block, length, this.xid, this.author.commandId);
    // infomask2 and infomask travel as one word.
    const masks = source.getInt32(start + T_INFOMASK2, true) & (0xffff | (CONTENT_BITS << 16));
    page.setInt32(at + T_INFOMASK2, masks | (this.visibilityBits << 16), true);
    page.setUint16(at + T_HOFF, source.getUint16(start + T_HOFF, true), true);
    copyBytes(
      source,
      start + MIN_TUPLE_BYTES,
      page,
      at + MIN_TUPLE_BYTES,
      length - MIN_TUPLE_BYTES,
    );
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

    this.xid = this.author.xid();
    this.cluster.checkpointIfDue();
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
      const frame = this.cluster.pool.read(heap, block);
      if (neededBytes <= freeBytes(frame.view)) return frame;
      if (appendOnly) break;
      freeSpace.record(block, freeBytes(frame.view));
      block = freeSpace.search(neededBytes);
    }
    return this.cluster.pool.formatted(heap, heap.pages);
  }

  /** Sets or clears the page's flag and both of its map bits. Returns the map page. */
  private mark(heap: Frame, allFrozen: boolean): Frame {
    const { pool } = this.cluster;
    const fork = this.file.map;
    const block = mapBlockOf(heap.block);
    heap.pinned = true;
    try {
      const map = block < fork.pages ? pool.read(fork, block) : pool.formatted(fork, block);
      setAllVisible(heap.view, allFrozen);
      setMapBits(map.view, heap.block, allFrozen ? ALL_VISIBLE | ALL_FROZEN : 0);
      return map;
    } finally {
      heap.pinned = false;
    }
  }

  private viewOf(bytes: Buffer): DataView {
    if (bytes !== this.source.bytes) this.source = memoryOf(bytes);
    return this.source.view;
  }
}
