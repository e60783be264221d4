import { NO_LINE } from '../../traces/language/outcome.js';
import type { TupleBatch } from '../storage/api.js';
import * as memory from '../wal/bytes.js';
import * as format from './format.js';
import * as lines from './line.js';

// V8 folds a module's own constants into its code, but reloads imported ones at each use.
const { CONTENT_MASK, INFOMASK2_OFFSET, INFOMASK_OFFSET, TUPLE_ALIGN_BYTES, alignUp } = format;
const { copyBytes, memoryOf } = memory;
const { setLine } = lines;

/** Everything starts small and doubles, since most loads are a few rows. */
const INITIAL_TUPLES = 16;
const INITIAL_BYTES = 1024;

const NO_BYTES = Buffer.alloc(0);

/** Where some tuples lie in `bytes`. */
export class TupleList implements TupleBatch {
  count = 0;
  bytes: Buffer = NO_BYTES;

  constructor(
    public offsets: Int32Array = new Int32Array(INITIAL_TUPLES),
    public lengths: Int32Array = new Int32Array(INITIAL_TUPLES),
  ) {}

  add(offset: number, length: number): void {
    const { count } = this;
    if (count === this.offsets.length) this.lengthen();
    this.offsets[count] = offset;
    this.lengths[count] = length;
    this.count = count + 1;
  }

  /** Makes room for so many more. This may replace `offsets` and `lengths`. */
  reserve(count: number): void {
    while (this.count + count > this.offsets.length) this.lengthen();
  }

  private lengthen(): void {
    this.offsets = doubled(this.offsets);
    this.lengths = doubled(this.lengths);
  }
}

/** A reused buffer that fills from its start. */
export class Arena {
  view: DataView;
  usedBytes = 0;

  constructor(public bytes: Buffer = Buffer.alloc(INITIAL_BYTES)) {
    this.view = memoryOf(bytes).view;
  }

  /** Makes room at `usedBytes`. This may replace `bytes` and `view`. */
  reserve(length: number): void {
    const neededBytes = this.usedBytes + length + TUPLE_ALIGN_BYTES;
    if (neededBytes > this.bytes.length) this.grow(neededBytes);
  }

  private grow(neededBytes: number): void {
    const larger = Buffer.alloc(Math.max(neededBytes, this.bytes.length * 2));
    this.bytes.copy(larger, 0, 0, this.usedBytes);
    this.bytes = larger;
    this.view = new DataView(larger.buffer);
  }
}

/** Tuples laid end to end, each 8-aligned. */
export class TupleRun {
  constructor(
    readonly arena = new Arena(),
    private readonly list = new TupleList(),
  ) {}

  get tuples(): TupleBatch {
    this.list.bytes = this.arena.bytes;
    return this.list;
  }

  get count(): number {
    return this.list.count;
  }

  clear(): void {
    this.list.count = 0;
    this.arena.usedBytes = 0;
  }

  /** Adds a copy of a tuple that lies elsewhere. */
  append(bytes: Buffer, tuple: number, length: number): void {
    this.arena.reserve(length);
    bytes.copy(this.arena.bytes, this.arena.usedBytes, tuple, tuple + length);
    this.seal(length);
  }

  /** Adds a copy of a tuple from a page, without what storage has noted in its header. */
  appendStored(page: DataView, tuple: number, length: number): void {
    const { arena } = this;
    arena.reserve(length);
    const { view, usedBytes: at } = arena;
    setLine(view, at, NO_LINE);
    // On a page a tuple is padded, so whole words can be read.
    const words = alignUp(length, 4) - INFOMASK_OFFSET;
    copyBytes(page, tuple + INFOMASK_OFFSET, view, at + INFOMASK_OFFSET, words);
    const content = page.getInt32(tuple + INFOMASK2_OFFSET, true) & CONTENT_MASK;
    view.setInt32(at + INFOMASK2_OFFSET, content, true);
    this.seal(length);
  }

  /** Counts in the tuple that has been written after the arena's used bytes. */
  seal(length: number): void {
    this.list.add(this.arena.usedBytes, length);
    this.arena.usedBytes += alignUp(length, TUPLE_ALIGN_BYTES);
  }
}

function doubled(numbers: Int32Array): Int32Array {
  const larger = new Int32Array(numbers.length * 2);
  larger.set(numbers);
  return larger;
}
