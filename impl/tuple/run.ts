import type { TupleBatch } from '../storage/api.js';
import { INFOMASK2_OFFSET, TUPLE_ALIGN_BYTES, alignUp } from './format.js';

/** Everything starts small and doubles, since most loads are a few rows. */
const INITIAL_TUPLES = 16;
const INITIAL_BYTES = 1024;

/** Below this, a loop beats the fixed cost of a call into the runtime. */
const LOOP_COPY_BYTES = 256;
const FIRST_OWN_WORD = INFOMASK2_OFFSET >> 2;

/** Where some tuples lie in `bytes`. */
export class TupleList implements TupleBatch {
  offsets: Int32Array = new Int32Array(INITIAL_TUPLES);
  lengths: Int32Array = new Int32Array(INITIAL_TUPLES);
  count = 0;

  constructor(public bytes: Buffer) {}

  add(offset: number, length: number): void {
    if (this.count === this.offsets.length) {
      this.offsets = doubled(this.offsets);
      this.lengths = doubled(this.lengths);
    }
    this.offsets[this.count] = offset;
    this.lengths[this.count++] = length;
  }
}

/** Tuples laid end to end in a buffer that the run owns and reuses. */
export class TupleRun extends TupleList {
  /** Where the next tuple starts. */
  usedBytes = 0;
  private words: Int32Array;

  constructor() {
    super(Buffer.alloc(INITIAL_BYTES));
    this.words = new Int32Array(this.bytes.buffer);
  }

  clear(): void {
    this.count = 0;
    this.usedBytes = 0;
  }

  /** Makes room for a tuple at `usedBytes`. This may replace `bytes`. */
  reserve(length: number): void {
    const needed = this.usedBytes + length + TUPLE_ALIGN_BYTES;
    if (needed > this.bytes.length) this.grow(needed);
  }

  /** Counts in the tuple that has been written at `usedBytes`. */
  seal(length: number): void {
    this.add(this.usedBytes, length);
    this.usedBytes += alignUp(length, TUPLE_ALIGN_BYTES);
  }

  /** Appends a tuple of another run, and returns its offset here. */
  copyFrom(source: TupleRun, index: number): number {
    const from = source.offsets[index]!;
    const length = source.lengths[index]!;
    const to = this.usedBytes;
    this.reserve(length);
    if (length > LOOP_COPY_BYTES) {
      source.bytes.copy(this.bytes, to, from, from + length);
    } else {
      const input = source.words;
      const output = this.words;
      const wordCount = (length + 3) >> 2;
      for (let i = FIRST_OWN_WORD; i < wordCount; i++) {
        output[(to >> 2) + i] = input[(from >> 2) + i]!;
      }
    }
    this.seal(length);
    return to;
  }

  private grow(neededBytes: number): void {
    const size = alignUp(Math.max(neededBytes, this.bytes.length * 2), TUPLE_ALIGN_BYTES);
    const larger = Buffer.alloc(size);
    this.bytes.copy(larger, 0, 0, this.usedBytes);
    this.bytes = larger;
    this.words = new Int32Array(larger.buffer);
  }
}

function doubled(numbers: Int32Array): Int32Array {
  const larger = new Int32Array(numbers.length * 2);
  larger.set(numbers);
  return larger;
}
