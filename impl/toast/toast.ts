/**
 * TOAST keeps tuples short by compressing long values and moving them into a second heap file.
 *
 *   TupleBuilder -> plain tuple of any size -> shorten -> stored tuple -> the leaf's heap
 *                                                 |            | pointer
 *                                                 +-> chunks <-+          the leaf's TOAST file
 *
 * Each value that is out of line belongs to one tuple alone. A builder puts the values that it
 * copies back in line, so `shorten` never meets a pointer, and the copy gets chunks of its own.
 */
import type { Table } from '../../traces/binder/catalog.js';
import { DamageError } from '../disk/disk.js';
import type { FileId, InsertOptions, TupleBatch, TupleId } from '../storage/api.js';
import type { Transaction } from '../storage/transactions/transaction.js';
import type { HeapInserter } from '../storage/heap/inserter.js';
import { placeOfPage, placeOfTuple } from '../storage/heap/scan.js';
import { attributesOf } from '../tuple/attribute.js';
import { hasExternal } from '../tuple/format.js';
import { blamed, lineOf } from '../tuple/line.js';
import { locateColumns } from '../tuple/reader.js';
import { TupleRun } from '../tuple/run.js';
import { AS_VALUE, Slots } from '../tuple/slots.js';
import {
  POINTER_HEADER,
  type ToastPointer,
  type ToastReader,
  readPointer,
} from '../tuple/varlena.js';
import {
  CHUNK_BYTES,
  CHUNK_DATA_OFFSET,
  type ChunkIndex,
  buildChunk,
  chunkCount,
  sequenceOf,
  valueIdOf,
} from './chunk.js';
import { Toaster, longestPlainBytes } from './toaster.js';

/** The load's own options. Chunks always fill their pages. */
export type ToastOptions = Pick<InsertOptions, 'frozen' | 'appendOnly'>;

export const FULL_PAGES = 100;

interface Output {
  readonly options: ToastOptions;
  readonly file: FileId;
  readonly heap: HeapInserter;
}

const chunk = Buffer.alloc(CHUNK_DATA_OFFSET + CHUNK_BYTES);
/** One serves all leaves, since a stored tuple goes to its heap before the next is shortened. */
const stored = new TupleRun();

/** One leaf's TOAST within one statement. It is cheap to make, and touches nothing until used. */
export class Toast implements ToastReader {
  /** A longer tuple needs `shorten`. */
  readonly thresholdBytes: number;
  private toaster: Toaster | undefined = undefined;
  private output: Output | undefined = undefined;

  /**
   * `fileForWriting` gives the leaf's TOAST file, and makes it if there is none. It is asked for
   * the first value that moves out, and never for reading: a pointer names its own file.
   */
  constructor(
    private readonly transaction: Transaction,
    private readonly index: ChunkIndex,
    private readonly leaf: Table,
    private readonly fileForWriting: () => FileId,
  ) {
    this.thresholdBytes = longestPlainBytes(attributesOf(leaf));
  }

  /**
   * The stored form of a tuple longer than `thresholdBytes`, as a batch of one that is valid
   * until any leaf's next `shorten`. Its chunks are written. If no page could hold it even so, this
   * raises `SqlError('programLimitExceeded')` and writes none.
   */
  shorten(bytes: Buffer, tuple: number, options: ToastOptions): TupleBatch {
    stored.clear();
    this.appendShortened(bytes, tuple, options);
    return stored.tuples;
  }

  /** Like `shorten`, for each tuple that needs it. If none does, the result is the batch itself. */
  shortenBatch(batch: TupleBatch, options: ToastOptions): TupleBatch {
    const { bytes, offsets, lengths, count } = batch;
    const { thresholdBytes } = this;
    let short = 0;
    while (short < count && lengths[short]! <= thresholdBytes) short++;
    if (short === count) return batch;

    stored.clear();
    for (let i = 0; i < count; i++) {
      if (lengths[i]! > thresholdBytes) this.appendShortened(bytes, offsets[i]!, options);
      else stored.append(bytes, offsets[i]!, lengths[i]!);
    }
    return stored.tuples;
  }

  fetch(pointer: ToastPointer): Buffer {
    const { file, valueId, storedBytes } = pointer;
    const ids = this.chunksOf(pointer);
    const value = Buffer.allocUnsafe(storedBytes);
    for (let sequence = 0; sequence < ids.length; sequence++) {
      const tuple = this.transaction.fetch(file, ids[sequence]!);
      const start = sequence * CHUNK_BYTES;
      const isRight =
        tuple.length === CHUNK_DATA_OFFSET + Math.min(CHUNK_BYTES, storedBytes - start) &&
        valueIdOf(tuple, 0) === valueId &&
        sequenceOf(tuple, 0) === sequence;
      if (!isRight) throw this.damage(pointer, `has a wrong chunk ${sequence}`);
      tuple.copy(value, start, CHUNK_DATA_OFFSET);
    }
    return value;
  }

  placeOf(bytes: Buffer, at: number): string | undefined {
    if (bytes[at] === POINTER_HEADER) return this.placeOfChunks(readPointer(bytes, at));
    return placeOfPage(bytes);
  }

  /** For a stored tuple that is being deleted. Values of dropped columns go with the rest. */
  deleteChunks(bytes: Buffer, tuple: number): void {
    if (!hasExternal(bytes, tuple)) return;
    const attributes = attributesOf(this.leaf);
    const row = Slots.ofTuple(attributes);
    locateColumns(attributes, attributes.length, bytes, tuple, row);
    // All are read first, since `bytes` may not outlive a call to storage.
    const pointers = [...row.starts]
      .filter((start) => start < AS_VALUE && bytes[~start] === POINTER_HEADER)
      .map((start) => readPointer(bytes, ~start));
    for (const pointer of pointers) {
      for (const id of this.chunksOf(pointer)) this.transaction.delete(pointer.file, id);
    }
  }

  private appendShortened(bytes: Buffer, tuple: number, options: ToastOptions): void {
    this.toaster ??= new Toaster(attributesOf(this.leaf));
    const moveOut = (payload: Buffer, plainBytes: number): ToastPointer =>
      this.writeChunks(payload, plainBytes, options);
    try {
      this.toaster.shorten(bytes, tuple, moveOut, stored);
    } catch (error) {
      throw blamed(error, lineOf(bytes, tuple));
    }
  }

  private writeChunks(payload: Buffer, plainBytes: number, options: ToastOptions): ToastPointer {
    if (this.output?.options !== options) this.output = this.openOutput(options);
    const { file, heap } = this.output;
    const valueId = this.transaction.nextValueId();
    const ids: TupleId[] = [];
    for (let sequence = 0; sequence < chunkCount(payload.length); sequence++) {
      ids.push(heap.insert(chunk, 0, buildChunk(chunk, valueId, sequence, payload)));
    }
    this.index.add(file, valueId, ids);
    return { plainBytes, storedBytes: payload.length, valueId, file };
  }

  private openOutput(options: ToastOptions): Output {
    const file = this.fileForWriting();
    const heap = this.transaction.inserter(file, { ...options, fillfactor: FULL_PAGES });
    return { options, file, heap };
  }

  private chunksOf(pointer: ToastPointer): readonly TupleId[] {
    const ids = this.index.find(this.transaction, pointer.file, pointer.valueId);
    const expected = chunkCount(pointer.storedBytes);
    // A missing chunk leaves a hole, which `filter` skips.
    const found = ids.filter(() => true).length;
    if (found !== expected || ids.length !== expected) {
      throw this.damage(pointer, `has ${found} chunks, not the ${expected} of its pointer`);
    }
    return ids;
  }

  private damage(pointer: ToastPointer, fault: string): DamageError {
    const value = `TOAST value ${pointer.valueId} of ${this.leaf.name}`;
    return new DamageError(`${this.placeOfChunks(pointer)}: ${value} ${fault}`);
  }

  private placeOfChunks({ file, valueId }: ToastPointer): string {
    const ids = this.index.find(this.transaction, file, valueId);
    return placeOfTuple(file, Object.values(ids)[0]);
  }
}
