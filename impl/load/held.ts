import { note } from '../events.js';
import { TUPLE_ALIGN_BYTES, alignUp } from '../tuple/format.js';
import { Arena, type TupleList, type TupleRun } from '../tuple/run.js';
import type { BatchLimits } from './writer.js';

/** The bytes of all tuples that a writer holds back, and the budget that they count against. */
export class HeldTuples {
  /** Set when the tuples must be flushed before any more are taken. */
  isFull = false;
  private readonly arena = new Arena();
  private rows = 0;
  private tupleBytes = 0;

  constructor(private readonly limits: BatchLimits) {}

  get bytes(): Buffer {
    return this.arena.bytes;
  }

  /**
   * Copies tuples of the run from `first` on, until `end` or the budget is reached, and lists them
   * in `buffer`. Returns the first that it left.
   */
  take(run: TupleRun, first: number, end: number, buffer: TupleList): number {
    const { batchRows, batchBytes } = this.limits;
    const { offsets, lengths } = run.tuples;
    const start = offsets[first]!;
    const shift = this.arena.usedBytes - start;

    let { rows, tupleBytes } = this;
    let isFull = false;
    let next = first;
    let takenEnd = start;
    while (next < end && !isFull) {
      const offset = offsets[next]!;
      const length = lengths[next]!;
      // A tuple above the byte limit makes a batch of its own.
      isFull = length > batchBytes && rows > 0;
      if (isFull) break;
      buffer.add(offset + shift, length);
      takenEnd = offset + length;
      next++;
      rows++;
      tupleBytes += length;
      isFull = rows >= batchRows || tupleBytes >= batchBytes;
    }
    if (isFull) note?.(rows >= batchRows ? 'flush by row count' : 'flush by bytes');
    this.arena.copyFrom(run.arena, start, alignUp(takenEnd, TUPLE_ALIGN_BYTES));
    this.rows = rows;
    this.tupleBytes = tupleBytes;
    this.isFull = isFull;
    return next;
  }

  clear(): void {
    this.arena.usedBytes = 0;
    this.rows = 0;
    this.tupleBytes = 0;
    this.isFull = false;
  }
}
