import { type Catalog, EMPTY_CATALOG, type Table } from '../traces/binder/catalog.js';
import type { Row } from '../traces/values/value.js';
import { Rows } from './rows.js';

/** What holds a leaf's rows. TRUNCATE replaces it. */
export interface Storage {
  readonly rows: Rows;
  /** Made by the current transaction, which is what FREEZE asks. */
  readonly isNew: boolean;
}

/** Everything that a rollback takes back. Each statement works on a copy of its own. */
export class Database {
  constructor(
    readonly catalog: Catalog = EMPTY_CATALOG,
    private readonly storages = new Map<string, Storage>(),
  ) {}

  copy(catalog: Catalog): Database {
    return new Database(catalog, new Map(this.storages));
  }

  committed(): Database {
    const aged = [...this.storages].map(([name, old]) => [name, { ...old, isNew: false }] as const);
    return new Database(this.catalog, new Map(aged));
  }

  storage(leaf: Table): Storage {
    return this.storages.get(leaf.name)!;
  }

  newStorage(leaf: Table): void {
    this.storages.set(leaf.name, { rows: new Rows(), isNew: true });
  }

  rows(leaf: Table): Row[] {
    return this.storage(leaf).rows.all();
  }

  append(leaf: Table, row: Row): void {
    const storage = this.storage(leaf);
    this.storages.set(leaf.name, { ...storage, rows: storage.rows.plus(row) });
  }
}
