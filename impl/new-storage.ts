import type { FileId } from './storage/api.js';

/**
 * What PostgreSQL remembers of a table's new storage, which decides whether COPY may FREEZE. It
 * keeps one note of the CREATE and one of the *latest* TRUNCATE or rewrite:
 *
 *   TRUNCATE; SAVEPOINT s; TRUNCATE; ROLLBACK TO s; RELEASE s;   no note is left: refused
 *   CREATE;   SAVEPOINT s; TRUNCATE; ROLLBACK TO s; RELEASE s;   the CREATE still counts
 *
 * Nothing here is rolled back. A replaced file is in use again only if its successor was.
 */
export class NewStorage {
  /** For each file of a table that this transaction created, the file that the table began with. */
  private readonly firstFiles = new Map<FileId, FileId>();
  private readonly replaced = new Set<FileId>();

  add(file: FileId, old: FileId | undefined): void {
    const first = old === undefined ? file : this.firstFiles.get(old);
    if (first !== undefined) this.firstFiles.set(file, first);
    if (old !== undefined) this.replaced.add(old);
  }

  /** `isNew` tells whether the current subtransaction made a file. */
  mayFreeze(file: FileId, isNew: (file: FileId) => boolean): boolean {
    const witness = this.replaced.has(file) ? this.firstFiles.get(file) : file;
    return witness !== undefined && isNew(witness);
  }
}
