/**
 * Unique indexes live in memory only. They belong to a heap file rather than to a table, so a
 * TRUNCATE starts with empty ones, and rolling it back returns to the old ones.
 */
import { type Table, positionOf } from '../../traces/binder/catalog.js';
import { SqlError } from '../../traces/errors.js';
import type { Datum, Row } from '../../traces/values/value.js';
import type { FileId, HeapScan, TupleBatch } from '../storage/api.js';
import { ColumnReader } from '../tuple/reader.js';
import { KeySet } from './key-set.js';

/** The unique indexes of one heap file, in the order of their creation. */
export class HeapIndexes {
  private readonly indexes: readonly { positions: readonly number[]; keys: KeySet }[];
  private readonly columns: ColumnReader;

  constructor(leaf: Table) {
    this.indexes = leaf.indexes
      .filter(({ unique }) => unique)
      .map(({ columns }) => ({
        positions: columns.map((name) => positionOf(leaf, name)),
        keys: new KeySet(),
      }));
    const positions = this.indexes.flatMap((index) => index.positions);
    this.columns = new ColumnReader(leaf, positions);
  }

  add(bytes: Buffer, tuple: number): void {
    const row = this.columns.read(bytes, tuple);
    for (const { positions, keys } of this.indexes) {
      const key = keyOf(row, positions);
      if (key !== null && !keys.add(key)) throw new SqlError('uniqueViolation');
    }
  }

  addBatch({ bytes, offsets, count }: TupleBatch): void {
    for (let i = 0; i < count; i++) this.add(bytes, offsets[i]!);
  }

  commit(): void {
    for (const { keys } of this.indexes) keys.commit();
  }

  abort(): void {
    for (const { keys } of this.indexes) keys.abort();
  }
}

/** A key with a NULL in it equals no other, so it needs no entry. */
function keyOf(row: Row, positions: readonly number[]): Datum | null {
  if (positions.length === 1) return row[positions[0]!] ?? null;
  const parts = positions.map((position) => row[position]);
  // No value's text holds a NUL, so distinct keys stay distinct when joined by one.
  return parts.includes(null) ? null : parts.join('\0');
}

/** The indexes of every heap file that has been written to since the engine opened. */
export class IndexCache {
  private readonly byFile = new Map<FileId, HeapIndexes>();
  private readonly touched = new Set<HeapIndexes>();

  /**
   * Every write asks for the indexes first. So when they have to be built, the file has no
   * uncommitted rows, and all that `scan` finds stays in them whatever becomes of the transaction.
   */
  forWriting(leaf: Table, file: FileId, scan: () => HeapScan): HeapIndexes | undefined {
    if (!leaf.indexes.some(({ unique }) => unique)) return undefined;
    const indexes = this.byFile.get(file) ?? build(leaf, scan());
    this.byFile.set(file, indexes);
    this.touched.add(indexes);
    return indexes;
  }

  commit(droppedFiles: readonly FileId[]): void {
    for (const indexes of this.touched) indexes.commit();
    this.forget(droppedFiles);
  }

  abort(createdFiles: readonly FileId[]): void {
    for (const indexes of this.touched) indexes.abort();
    this.forget(createdFiles);
  }

  private forget(files: readonly FileId[]): void {
    this.touched.clear();
    for (const file of files) this.byFile.delete(file);
  }
}

function build(leaf: Table, page: HeapScan): HeapIndexes {
  const indexes = new HeapIndexes(leaf);
  while (page.nextPage()) {
    try {
      indexes.addBatch(page);
    } catch (cause) {
      // This must not pass for the outcome of the statement that happened to need the index.
      throw new Error(`the stored rows of ${leaf.name} break a unique index`, { cause });
    }
    indexes.commit();
  }
  return indexes;
}
