/**
 * Puts tuples on pages. Both ways in take the same steps, once per WAL record:
 *
 *   choose a page -> fetch its map page, if the bits change -> add tuples -> log
 *
 * Only the first two steps can evict a page or start a checkpoint, so no page is ever written with a
 * change that is not yet logged.
 */
import { SqlError } from '../../../traces/errors.js';
import { align8, type Memory, memoryOf } from '../../wal/bytes.js';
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
  freeBytes,
  isAllVisible,
  lineCount,
  setAllVisible,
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
import { copyToPage, type Stamp } from './tuple-copy.js';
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
  private readonly stamp: Stamp;
  /** A single tuple goes onto its page as a batch of one. */
  private readonly one = { offsets: new Int32Array(1), lengths: new Int32Array(1), count: 1 };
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
    const infomask = options.frozen ? XMAX_INVALID | XMIN_FROZEN : XMAX_INVALID;
    this.stamp = { xmin: NO_XID, cmin: author.commandId, infomask };
  }

  insert(bytes: Buffer, start: number, length: number): TupleId {
    const heap = this.pageFor(length);
    const map = isAllVisible(heap.view) ? this.mark(heap, false) : undefined;
    this.one.offsets[0] = start;
    this.one.lengths[0] = length;
    copyToPage(heap, this.stamp, this.viewOf(bytes), this.one, 0, 0);
    logInsert(
      this.cluster,
      this.stamp.xmin,
      heap,
      map,
      map === undefined ? 0 : ALL_VISIBLE_CLEARED,
    );
    return tupleId(heap.block, lineCount(heap.view));
  }

  insertBatch(batch: TupleBatch, ids?: Float64Array): void {
    const source = this.viewOf(batch.bytes);
    for (let done = 0; done < batch.count;) {
      const heap = this.pageFor(batch.lengths[done]!);
      const linesBefore = lineCount(heap.view);

      let flags = 0;
      if (this.options.frozen && linesBefore === 0) flags = ALL_FROZEN_SET;
      if (!this.options.frozen && isAllVisible(heap.view)) flags = ALL_VISIBLE_CLEARED;
      const map = flags === 0 ? undefined : this.mark(heap, flags === ALL_FROZEN_SET);

      const count = copyToPage(heap, this.stamp, source, batch, done, this.reservedBytes);
      if (ids !== undefined) {
        const firstId = tupleId(heap.block, linesBefore + 1);
        for (let index = 0; index < count; index++) ids[done + index] = firstId + index;
      }
      done += count;
      if (done === batch.count) flags |= LAST_IN_BATCH;
      logMultiInsert(this.cluster, this.stamp.xmin, heap, map, flags, count);
    }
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

    this.stamp.xmin = this.author.xid();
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
