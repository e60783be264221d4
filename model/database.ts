import { type Catalog, EMPTY_CATALOG, type Table } from '../traces/binder/catalog.js';
import type { Int, Row } from '../traces/values/value.js';
import { Rows } from './rows.js';
import type { Sequence } from './sequences.js';

/** What holds a leaf's rows. TRUNCATE, REFRESH and a rewrite replace it. */
export interface Storage {
  readonly identity: symbol;
  readonly rows: Rows;
  /** The rows that were loaded frozen, deleted or not. No snapshot is too old to see them. */
  readonly frozen: Rows;
  /** The rows that were deleted, which a new index may still have to take. */
  readonly deleted: readonly Row[];
  /** The savepoint depth that created the table, if the current transaction did. */
  readonly createdAt?: number | undefined;
  /** The savepoint depth that last replaced the table's storage, if the current transaction did. */
  readonly replacedAt?: number | undefined;
  readonly rewritten: boolean;
}

/** Everything that a rollback takes back. Each statement works on a copy of its own. */
export class Database {
  constructor(
    readonly catalog: Catalog = EMPTY_CATALOG,
    readonly storages = new Map<string, Storage>(),
    readonly sequences = new Map<string, Sequence>(),
    /** For each sequence, the last value that a logged row got. */
    readonly stored = new Map<Sequence, Int>(),
  ) {}

  copy(catalog: Catalog = this.catalog): Database {
    return new Database(
      catalog,
      new Map(this.storages),
      new Map(this.sequences),
      new Map(this.stored),
    );
  }

  /** A copy with each storage changed, unless `change` gives nothing for it. */
  map(change: (storage: Storage, table: string) => Partial<Storage> | undefined): Database {
    const db = this.copy();
    for (const [table, old] of this.storages) {
      const changed = change(old, table);
      if (changed) db.storages.set(table, { ...old, ...changed });
    }
    return db;
  }

  /** Deleted rows count, since they stay in memory until their storage goes. */
  get heldRowCount(): number {
    return [...this.storages.values()].reduce(
      (sum, { rows, deleted }) => sum + rows.length + deleted.length,
      0,
    );
  }

  storage(leaf: Table): Storage {
    return this.storages.get(leaf.name)!;
  }

  newStorage(leaf: Table, depth: number, rewritten = false): void {
    const old = this.storages.get(leaf.name);
    const age = old ? { createdAt: old.createdAt, replacedAt: depth } : { createdAt: depth };
    this.storages.set(leaf.name, {
      identity: Symbol(),
      rows: new Rows(),
      frozen: new Rows(),
      deleted: [],
      rewritten,
      ...age,
    });
  }

  rows(leaf: Table): Row[] {
    return this.storage(leaf)
      .rows.all()
      .map((row) => widened(leaf, row));
  }

  setRows(leaf: Table, rows: Row[], deleted: readonly Row[] = []): void {
    const old = this.storage(leaf);
    this.storages.set(leaf.name, {
      ...old,
      rows: new Rows(rows),
      deleted: old.deleted.concat(deleted),
    });
  }

  append(leaf: Table, row: Row, freeze: boolean): void {
    const old = this.storage(leaf);
    this.storages.set(leaf.name, {
      ...old,
      rows: old.rows.plus(row),
      frozen: freeze ? old.frozen.plus(row) : old.frozen,
    });
  }
}

/** ADD COLUMN leaves stored rows as they are. They read as if they had the default of that day. */
export function widened(leaf: Table, row: Row): Row {
  if (row.length === leaf.columns.length) return row;
  return leaf.columns.map((column, at) => (at < row.length ? row[at]! : (column.missing ?? null)));
}
