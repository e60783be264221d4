/** The catalog together with each leaf's heap file, and how both lie in the store's entries. */
import { isLeft } from 'fp-ts/lib/Either.js';
import { type Catalog, EMPTY_CATALOG, Table, withTables } from '../traces/binder/catalog.js';
import { integer, record } from '../traces/language/codec.js';
import type { EntryChanges, FileId } from './storage/api.js';

/** Immutable, so that undoing DDL is going back to an older one. */
export interface Schema {
  readonly catalog: Catalog;
  readonly files: ReadonlyMap<string, FileId>;
}

const TABLE_KEY_PREFIX = 'table:';
const TableEntry = record({ table: Table }, { file: integer(0, 2 ** 32 - 1) });

export function readSchema(entries: ReadonlyMap<string, string>): Schema {
  const tables: Table[] = [];
  const files = new Map<string, FileId>();
  for (const [key, text] of entries) {
    const entry = TableEntry.decode(JSON.parse(text));
    if (isLeft(entry)) throw new Error(`the catalog entry ${key} is malformed`);
    const { table, file } = entry.right;
    tables.push(table);
    if (file !== undefined) files.set(table.name, file);
  }
  return { catalog: withTables(EMPTY_CATALOG, tables), files };
}

export function changedEntries(before: Schema, after: Schema): EntryChanges {
  const changes = new Map<string, string>();
  if (before === after) return changes;
  for (const [name, table] of after.catalog.tables) {
    const file = after.files.get(name);
    if (table === before.catalog.tables.get(name) && file === before.files.get(name)) continue;
    changes.set(TABLE_KEY_PREFIX + name, JSON.stringify(TableEntry.encode({ table, file })));
  }
  return changes;
}
