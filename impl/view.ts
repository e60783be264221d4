import type { Catalog, Table } from '../traces/binder/catalog.js';
import type { HeapScan } from './storage/api.js';

/** The database as one statement reads it: without the rows that the statement itself writes. */
export interface View {
  readonly catalog: Catalog;
  scan(leaf: Table): HeapScan;
}
