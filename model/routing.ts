/** Which partition a row belongs in. */
import {
  type Bound,
  type Catalog,
  type Limit,
  type Table,
  partitionsOf,
  positionOf,
  tableNamed,
} from '../traces/binder/catalog.js';
import { SqlError } from '../traces/errors.js';
import { type Row, compareDatums } from '../traces/values/value.js';

export function route(catalog: Catalog, table: Table, row: Row): Table {
  if (table.partitionBy === undefined) return table;
  const partition = partitionFor(catalog, table, table, row);
  if (partition === undefined) throw new SqlError('checkViolation');
  return route(catalog, partition, row);
}

/** A partition may hold only rows that each of its ancestors would send its way. */
export function checkBounds(catalog: Catalog, table: Table, row: Row): void {
  for (let child = table; child.partitionOf !== undefined;) {
    const parent = tableNamed(catalog, child.partitionOf.parent);
    const chosen = partitionFor(catalog, parent, table, row);
    if (chosen?.name !== child.name) throw new SqlError('checkViolation');
    child = parent;
  }
}

/** `row` has the columns of `layout`. The default partition is last, and takes what is left. */
function partitionFor(catalog: Catalog, parent: Table, layout: Table, row: Row): Table | undefined {
  const key = parent.partitionBy!.columns.map((name) => row[positionOf(layout, name)]!);
  return partitionsOf(catalog, parent).find((child) => accepts(child.partitionOf!.bound, key));
}

function accepts(bound: Bound, key: Row): boolean {
  switch (bound.kind) {
    case 'default':
      return true;
    case 'range':
      return !key.includes(null) && reaches(key, bound.from) && !reaches(key, bound.to);
  }
}

function reaches(key: Row, limits: readonly Limit[]): boolean {
  for (const [at, limit] of limits.entries()) {
    if (limit.kind !== 'value') return limit.kind === 'minvalue';
    const order = compareDatums(key[at]!, limit.value);
    if (order !== 0) return order > 0;
  }
  return true;
}
