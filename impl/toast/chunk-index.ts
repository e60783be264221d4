/**
 * Where each value's chunks lie. PostgreSQL keeps this in a B-tree. Here it is in memory only, and
 * a file's part is built by the first read that needs it, so a load alone holds nothing.
 *
 * A chunk is wanted exactly when a visible tuple points to it, so its own visibility never matters.
 * The entry of an aborted or deleted value is merely never looked up, and needs no undoing.
 */
import type { FileId, HeapScan, Transaction, TupleId } from '../storage/api.js';
import { sequenceOf, valueIdOf } from './chunk.js';

/** For each value id, its chunks by sequence number. */
type Chunks = Map<number, TupleId[]>;

/** One for as long as the store is open. */
export class ChunkIndex {
  private readonly byFile = new Map<FileId, Chunks>();

  find(transaction: Transaction, file: FileId, valueId: number): readonly TupleId[] {
    let chunks = this.byFile.get(file);
    if (chunks === undefined) this.byFile.set(file, (chunks = build(transaction.scanAll(file))));
    return chunks.get(valueId) ?? [];
  }

  add(file: FileId, valueId: number, ids: TupleId[]): void {
    this.byFile.get(file)?.set(valueId, ids);
  }

  /** Frees the memory for a file that is gone or vacuumed. It is safe at any time, for any file. */
  forget(file: FileId): void {
    this.byFile.delete(file);
  }
}

function build(page: HeapScan): Chunks {
  const chunks: Chunks = new Map();
  while (page.nextPage()) {
    for (let i = 0; i < page.count; i++) {
      const valueId = valueIdOf(page.bytes, page.offsets[i]!);
      const ids = chunks.get(valueId) ?? [];
      ids[sequenceOf(page.bytes, page.offsets[i]!)] = page.tupleId(i);
      chunks.set(valueId, ids);
    }
  }
  return chunks;
}
