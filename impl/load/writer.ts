import { note } from '../events.js';
import type { TupleBatch } from '../storage/api.js';
import { TUPLE_ALIGN_BYTES, alignUp } from '../tuple/format.js';
import { Arena, type TupleList } from '../tuple/run.js';
import type { Leaf } from './leaf.js';
import type { Tuning } from './plan.js';

/** A strategy at work in one load: it decides when checked tuples reach their leaves. */
export interface Writer {
  /** Takes the run's tuples from `first` up to `end`. Those of one run come in order. */
  write(leaf: Leaf, run: TupleBatch, first: number, end: number): void;
  /** The last run's memory is about to be reused, so whatever is held back must be copied. */
  endRun(): void;
  /** Sends on every tuple that is held back. */
  flush(): void;
}

/** One heap insert and one WAL record a row. Nothing is held back. */
export class SingleWriter implements Writer {
  write(leaf: Leaf, run: TupleBatch, first: number, end: number): void {
    const { bytes, offsets, lengths } = run;
    for (let i = first; i < end; i++) leaf.insert(bytes, offsets[i]!, lengths[i]!);
  }

  endRun(): void {}

  flush(): void {}
}

/**
 * The bytes of all tuples that a writer holds back, and the budget that they count against.
 *
 * Tuples are only borrowed from their run until `keep`, which copies them in one piece. So a batch
 * that starts and ends within one run is never copied.
 */
export class HeldTuples {
  /** Set when the tuples must be flushed before any more are taken. */
  isFull = false;
  private readonly arena = new Arena();
  private rows = 0;
  private tupleBytes = 0;
  private lender: Buffer | undefined = undefined;
  private borrowedStart = 0;
  private borrowedEnd = 0;
  /** From an offset in the lender to the one that is listed. */
  private shift = 0;

  constructor(private readonly tuning: Tuning) {}

  /** What the listed offsets refer to. */
  bytes(): Buffer {
    if (this.lender !== undefined && this.arena.usedBytes === 0) return this.lender;
    this.keep();
    return this.arena.bytes;
  }

  /**
   * Takes tuples of the run from `first` on, until `end` or the budget is reached, and lists them
   * in `buffer`. Returns the first that it left.
   */
  take(run: TupleBatch, first: number, end: number, buffer: TupleList): number {
    const batchRows = this.tuning['bulkcheck.batch_rows'];
    const batchBytes = this.tuning['bulkcheck.batch_bytes'];
    const { offsets, lengths } = run;
    if (run.bytes !== this.lender) this.borrow(run.bytes, offsets[first]!);

    let { rows, tupleBytes } = this;
    const stop = Math.min(end, first + batchRows - rows);
    buffer.reserve(stop - first);
    const { offsets: listedOffsets, lengths: listedLengths } = buffer;
    const { shift } = this;
    let next = first;
    let listed = buffer.count;
    for (; next < stop && tupleBytes < batchBytes; next++, listed++) {
      const length = lengths[next]!;
      // A tuple above the byte limit makes a batch of its own.
      if (length > batchBytes && tupleBytes > 0) break;
      tupleBytes += length;
      listedOffsets[listed] = offsets[next]! + shift;
      listedLengths[listed] = length;
    }
    buffer.count = listed;
    rows += next - first;
    const isFull = next < end || rows >= batchRows || tupleBytes >= batchBytes;
    if (isFull) note?.(rows >= batchRows ? 'flush by row count' : 'flush by bytes');
    if (next > first) this.borrowedEnd = offsets[next - 1]! + lengths[next - 1]!;
    this.rows = rows;
    this.tupleBytes = tupleBytes;
    this.isFull = isFull;
    return next;
  }

  keep(): void {
    const { lender, arena, borrowedStart, shift } = this;
    if (lender === undefined) return;
    const end = alignUp(this.borrowedEnd, TUPLE_ALIGN_BYTES);
    arena.reserve(end + shift - arena.usedBytes);
    lender.copy(arena.bytes, borrowedStart + shift, borrowedStart, end);
    arena.usedBytes = end + shift;
    this.lender = undefined;
  }

  clear(): void {
    this.arena.usedBytes = 0;
    this.lender = undefined;
    this.rows = 0;
    this.tupleBytes = 0;
    this.isFull = false;
  }

  private borrow(bytes: Buffer, start: number): void {
    this.keep();
    const { usedBytes } = this.arena;
    this.lender = bytes;
    this.borrowedStart = this.borrowedEnd = start;
    this.shift = usedBytes === 0 ? 0 : usedBytes - start;
  }
}
