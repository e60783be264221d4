/** CREATE TABLE, with its checks in the order that PostgreSQL makes them. */
import { SqlError } from '../errors.js';
import type { Constraint } from '../language/definition.js';
import type { OperationOf } from '../language/operation.js';
import { type Catalog, type Column, type Table, positionOf, withTables } from './catalog.js';
import { withCheck } from './checks.js';
import { defaultOf } from './defaults.js';
import { type IndexRequest, withIndex } from './indexes.js';
import { claimName } from './names.js';
import type { Plan, Step } from './plan.js';
import { SYSTEM_COLUMNS } from './scope.js';

const MAX_COLUMNS = 1600;

export function checkDistinct(names: readonly string[]): void {
  if (new Set(names).size < names.length) throw new SqlError('duplicateColumn');
}

/** A table that has only columns, under a name that is free. */
export function newTable(catalog: Catalog, name: string, columns: readonly Column[]): Table {
  if (columns.length > MAX_COLUMNS) throw new SqlError('tooManyColumns');
  checkDistinct([...SYSTEM_COLUMNS, ...columns.map((column) => column.name)]);
  claimName(catalog, name);
  return { name, columns, checks: [], indexes: [], partitions: [] };
}

export function storageFor(table: Table): Step[] {
  return table.partitionBy === undefined ? [{ kind: 'newStorage', table }] : [];
}

export function bindCreateTable(catalog: Catalog, create: OperationOf<'createTable'>): Plan {
  const keys = keysOf(create.constraints, create.columns);
  const primary = keys.find((key) => key.primary)?.columns ?? [];
  const columns = create.columns.map((column): Column =>
    primary.includes(column.name) ? { ...column, notNull: true } : column,
  );
  let table = newTable(catalog, create.table, columns);
  columns.forEach(defaultOf);
  if (create.partitionBy !== undefined) {
    for (const name of create.partitionBy.columns) positionOf(table, name);
    table = { ...table, partitionBy: create.partitionBy };
  }
  for (const constraint of create.constraints) {
    if (constraint.kind !== 'check') continue;
    table = withCheck(catalog, table, constraint.condition, constraint.name);
  }
  for (const key of keys) table = withIndex(catalog, table, key);
  return { catalog: withTables(catalog, [table]), steps: storageFor(table) };
}

/** The indexes that the constraints need: the primary key first, and no two on the same columns. */
function keysOf(constraints: readonly Constraint[], columns: readonly Column[]): IndexRequest[] {
  const requests: IndexRequest[] = [];
  for (const constraint of constraints) {
    if (constraint.kind === 'check') continue;
    const primary = constraint.kind === 'primaryKey';
    if (primary && requests[0]?.primary) throw new SqlError('invalidTableDefinition');
    constraint.columns.forEach((name, at) => {
      if (!columns.some((column) => column.name === name)) throw new SqlError('undefinedColumn');
      checkDistinct(constraint.columns.slice(0, at + 1));
    });
    const request = { name: constraint.name, columns: constraint.columns, unique: true } as const;
    if (primary) requests.unshift({ ...request, primary });
    else requests.push(request);
  }
  const byColumns = new Map<string, IndexRequest>();
  for (const request of requests) {
    const id = request.columns.join('\0');
    const first = byColumns.get(id) ?? request;
    byColumns.set(id, { ...first, name: first.name ?? request.name });
  }
  return [...byColumns.values()];
}
