import { type Table, positionOf } from '../traces/binder/catalog.js';
import { checksOf } from '../traces/binder/checks.js';
import { SqlError } from '../traces/errors.js';
import { evaluate } from '../traces/expressions/compile.js';
import type { Row } from '../traces/values/value.js';
import type { Database } from './database.js';
import { checkBounds } from './routing.js';

/** What a row must satisfy by itself. A CHECK that gives NULL passes. */
export function checkConstraints(db: Database, leaf: Table, row: Row): void {
  if (leaf.columns.some((column, at) => column.notNull && row[at] === null)) {
    throw new SqlError('notNullViolation');
  }
  if (checksOf(leaf).some((check) => evaluate(check, row) === false)) {
    throw new SqlError('checkViolation');
  }
  checkBounds(db.catalog, leaf, row);
}

/** A key with a NULL in it equals no other. */
export function isDuplicate(db: Database, leaf: Table, row: Row): boolean {
  return leaf.indexes.some((index) => {
    const positions = index.columns.map((name) => positionOf(leaf, name));
    if (!index.unique || positions.some((at) => row[at] === null)) return false;
    const keyOf = (other: Row): string =>
      JSON.stringify(positions.map((at) => (other[at] === null ? null : String(other[at]))));
    return db.storage(leaf).rows.hasKey(positions.join(), keyOf, row);
  });
}
