/** CREATE TABLE, with its checks in the order that PostgreSQL makes them. */
import { SqlError, Unsupported } from '../errors.js';
import type { Scalar } from '../expressions/scalar.js';
import type { ColumnDefinition, Constraint, PartitionKey } from '../language/definition.js';
import type { OperationOf } from '../language/operation.js';
import { isInteger } from '../values/type.js';
import { type Catalog, type Column, type Table, columnNamed, liveColumns } from './catalog.js';
import type { Change } from './change.js';
import { addCheck } from './checks.js';
import { checkCollatable } from './collation.js';
import { defaultOf, generationOf } from './defaults.js';
import { addIndex, keysOf } from './indexes.js';
import { checkDistinct, chooseName, claimName, isTaken } from './names.js';
import { SYSTEM_COLUMNS } from './scope.js';

export const MAX_COLUMNS = 1600;

type TableOptions = Pick<Table, 'unlogged' | 'fillfactor' | 'partitionBy'>;

export function checkFillfactor(fillfactor: number, table: TableOptions): void {
  if (fillfactor < 10 || fillfactor > 100 || table.partitionBy)
    throw new SqlError('invalidParameter');
}

/** A table that has only columns and options, under a name that is free. */
export function newTable(
  catalog: Catalog,
  name: string,
  columns: readonly Column[],
  options: TableOptions,
): Table {
  const { unlogged, fillfactor, partitionBy } = options;
  if (unlogged && partitionBy) throw new Unsupported('an UNLOGGED partitioned table');
  if (fillfactor !== undefined) checkFillfactor(fillfactor, options);
  if (columns.length > MAX_COLUMNS) throw new SqlError('tooManyColumns');
  checkDistinct([...SYSTEM_COLUMNS, ...columns.map((column) => column.name)]);
  claimName(catalog, name);
  return {
    name,
    columns,
    checks: [],
    indexes: [],
    triggers: [],
    sequences: [],
    partitions: [],
    ...(unlogged && { unlogged }),
    ...(fillfactor !== undefined && { fillfactor }),
    ...(partitionBy && { partitionBy }),
  };
}

export function columnOf({ serial, collated, ...written }: ColumnDefinition): Column {
  if (collated) checkCollatable(written.type);
  const column: Column = collated ? { ...written, collation: 'C' } : written;
  if ([serial, column.default, column.generated].filter(Boolean).length > 1)
    throw new SqlError('syntaxError');
  return serial ? { ...column, notNull: true } : column;
}

/** Gives a new column its sequence if it is serial, and checks whatever expression it has. */
export function finishColumn(
  change: Change,
  tableName: string,
  { name, type, serial }: ColumnDefinition,
): void {
  const table = change.table(tableName);
  const column = columnNamed(table, name);
  if (column.generated) generationOf(table, column);
  defaultOf(change.catalog, column);
  if (!serial) return;
  if (!isInteger(type.name)) throw new Unsupported(`a serial ${type.name}`);
  const sequenceName = chooseName(tableName, [name], 'seq', (other) =>
    isTaken(change.catalog, other),
  );
  const sequence = { name: sequenceName, column: name, type: type.name };
  change.update(tableName, { sequences: [...table.sequences, sequence] });
  change.updateColumn(tableName, name, (old) => ({ ...old, sequence: sequenceName }));
  change.steps.push({ kind: 'newSequence', sequence, unlogged: table.unlogged === true });
}

export function checkPartitionKey(table: Table, { strategy, columns }: PartitionKey): void {
  if (strategy === 'list' && columns.length > 1) throw new SqlError('invalidObjectDefinition');
  for (const name of columns) {
    if (columnNamed(table, name).generated) throw new SqlError('invalidObjectDefinition');
  }
}

export function setNotNull(change: Change, tableName: string, name: string): void {
  if (columnNamed(change.table(tableName), name).notNull) return;
  change.lock(change.family(tableName));
  for (const member of change.family(tableName)) {
    change.updateColumn(member.name, name, (old) => ({ ...old, notNull: true }));
  }
}

/** Returns the new checks, bound to the table. */
export function addConstraints(
  change: Change,
  table: string,
  constraints: readonly Constraint[],
): Scalar[] {
  const checks = constraints.flatMap((constraint) =>
    constraint.kind === 'check'
      ? [addCheck(change, table, constraint.condition, constraint.name)]
      : [],
  );
  for (const key of keysOf(
    constraints,
    liveColumns(change.table(table)).map(({ name }) => name),
  )) {
    if (key.primary) for (const name of key.columns) setNotNull(change, table, name);
    addIndex(change, table, key);
  }
  return checks;
}

export function createTable(change: Change, create: OperationOf<'createTable'>): void {
  if (create.ifNotExists && isTaken(change.catalog, create.table)) return;
  const columns = create.columns.map(columnOf);
  // The keys' own errors come before the table's.
  keysOf(
    create.constraints,
    columns.map(({ name }) => name),
  );
  const table = newTable(change.catalog, create.table, columns, create);
  change.create(table);
  for (const column of create.columns) finishColumn(change, table.name, column);
  if (table.partitionBy) checkPartitionKey(table, table.partitionBy);
  addConstraints(change, table.name, create.constraints);
}
