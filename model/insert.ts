import type { Table } from '../traces/binder/catalog.js';
import type { Row } from '../traces/values/value.js';
import { checkConstraints, isDuplicate } from './constraints.js';
import type { Database } from './database.js';
import { LateError } from './freedoms/which-error-wins.js';
import { route } from './routing.js';

/** What it means to insert one row. Every bulk path must be indistinguishable from a loop of this. */
export function insertRow(db: Database, target: Table, row: Row): void {
  const leaf = route(db.catalog, target, row);
  checkConstraints(db, leaf, row);
  if (isDuplicate(db, leaf, row)) throw new LateError('uniqueViolation');
  db.append(leaf, row);
}
