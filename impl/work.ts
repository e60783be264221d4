import type { Catalog, Table } from '../traces/binder/catalog.js';
import type { HeapIndexes, IndexCache } from './load/indexes.js';
import { type Schema, changedEntries } from './schema.js';
import type {
  FileId,
  HeapInserter,
  HeapScan,
  InsertOptions,
  Snapshot,
  Transaction,
} from './storage/api.js';
import type { View } from './view.js';

/** A transaction in terms of tables. It keeps the schema, the heap files and the indexes in step. */
export class Work implements View {
  private schema: Schema;
  private snapshot: Snapshot;
  private readonly createdFiles: FileId[] = [];
  private readonly droppedFiles: FileId[] = [];

  constructor(
    private readonly transaction: Transaction,
    private readonly committed: Schema,
    private readonly indexes: IndexCache,
  ) {
    this.schema = committed;
    this.snapshot = transaction.snapshot();
  }

  get catalog(): Catalog {
    return this.schema.catalog;
  }

  /** From here on, reads see this catalog and the rows of every earlier command. */
  startCommand(catalog: Catalog): void {
    if (catalog !== this.catalog) this.schema = { ...this.schema, catalog };
    this.transaction.nextCommand();
    this.snapshot = this.transaction.snapshot();
  }

  newStorage(leaf: Table): void {
    const old = this.schema.files.get(leaf.name);
    if (old !== undefined) {
      this.transaction.dropFile(old);
      this.droppedFiles.push(old);
    }
    const file = this.transaction.createFile();
    this.createdFiles.push(file);
    this.schema = { ...this.schema, files: new Map(this.schema.files).set(leaf.name, file) };
  }

  /** Whether the current subtransaction made the leaf's storage. */
  hasNewStorage(leaf: Table): boolean {
    return this.transaction.isNew(this.fileOf(leaf));
  }

  hasUncommittedStorage(leaf: Table): boolean {
    return this.transaction.isUncommitted(this.fileOf(leaf));
  }

  scan(leaf: Table): HeapScan {
    return this.transaction.scan(this.fileOf(leaf), this.snapshot);
  }

  inserter(leaf: Table, options: InsertOptions): HeapInserter {
    return this.transaction.inserter(this.fileOf(leaf), options);
  }

  /** Must be called before the leaf is written to. */
  indexesOf(leaf: Table): HeapIndexes | undefined {
    return this.indexes.forWriting(leaf, this.fileOf(leaf), () => this.scan(leaf));
  }

  /** Returns the schema that is now committed. */
  commit(): Schema {
    this.transaction.commit(changedEntries(this.committed, this.schema));
    this.indexes.commit(this.droppedFiles);
    return this.schema;
  }

  abort(): void {
    this.transaction.abort();
    this.indexes.abort(this.createdFiles);
  }

  private fileOf(leaf: Table): FileId {
    const file = this.schema.files.get(leaf.name);
    if (file === undefined) throw new Error(`${leaf.name} has no storage`);
    return file;
  }
}
