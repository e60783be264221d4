import type { IndexCache } from './indexes/index-journal.js';
import { type Schema, readSchema } from './schema.js';
import type { FileId, Store } from './storage/api.js';
import type { ToastIndex } from './toast/toast.js';

/** What all connections share: the store, the committed schema, and the indexes in memory. */
export class Database {
  schema: Schema;
  readonly uniqueIndexes: IndexCache = new Map();
  /** By the leaf's heap file. */
  readonly toastIndexes = new Map<FileId, ToastIndex>();

  constructor(readonly store: Store) {
    this.schema = readSchema(store.entries);
  }

  /** Frees the indexes of files that are gone. No transaction may have uncommitted files. */
  forgetDroppedFiles(): void {
    const heaps = new Set([...this.schema.files.values()].map(({ heap }) => heap));
    for (const cache of [this.uniqueIndexes, this.toastIndexes]) {
      for (const file of cache.keys()) if (!heaps.has(file)) cache.delete(file);
    }
  }
}
