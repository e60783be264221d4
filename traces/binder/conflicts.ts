/** ON CONFLICT DO NOTHING. */
import { SqlError, Unsupported } from '../errors.js';
import type { Insert } from '../language/insert.js';
import { has } from '../releases.js';
import { type Catalog, type Index, type Table, columnNamed, familyOf } from './catalog.js';
import { isSameSet } from './foreign-keys.js';
import { checkNotSystemColumn } from './scope.js';

type OnConflict = NonNullable<Insert['onConflict']>;

/** Whether a duplicate in this index of a leaf skips the row. In any other it is an error. */
export function isArbiter({ columns }: OnConflict, index: Index): boolean {
  return (
    index.unique === true &&
    (columns === undefined || isSameSet([...new Set(index.columns)], [...new Set(columns)]))
  );
}

/** `named` is the relation that the INSERT names, and `table` the one that its rows go to. */
export function checkOnConflict(
  catalog: Catalog,
  named: Table,
  table: Table,
  onConflict: OnConflict,
): void {
  const family = familyOf(catalog, table);
  if (table.view ?? (named.view && onConflict.columns) ?? family.find(({ foreign }) => foreign))
    throw new Unsupported(
      "ON CONFLICT on a foreign table, under a view's trigger, or with a view's columns",
    );
  if (table.partitionBy && !has(table, 'onConflictForPartitioned'))
    throw new Unsupported('before release 11, ON CONFLICT on a partitioned table');
  for (const name of onConflict.columns ?? []) {
    checkNotSystemColumn(name);
    columnNamed(table, name);
  }
  if (
    family.some(({ indexes }) =>
      indexes.some((index) => index.deferral && isArbiter(onConflict, index)),
    )
  )
    throw new Unsupported('ON CONFLICT with a deferrable key');
}

export function checkHasArbiter(table: Table, onConflict: OnConflict): void {
  if (onConflict.columns && !table.indexes.some((index) => isArbiter(onConflict, index)))
    throw new SqlError('invalidColumnReference');
}
