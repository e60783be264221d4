/** Indexes, and the keys that are built on them. Only a unique one has a visible effect. */
import { SqlError } from '../errors.js';
import type { Constraint } from '../language/definition.js';
import type { OperationOf } from '../language/operation.js';
import { type Index, hasStorage, isPlainView, positionOf } from './catalog.js';
import type { Change } from './change.js';
import {
  checkDistinct,
  chooseName,
  claimName,
  isConstraintName,
  isTaken,
  openTable,
} from './names.js';

type IndexRequest = Omit<Index, 'name'> & { readonly name?: string | undefined };

export function createIndex(
  change: Change,
  { table, columns, name, unique }: OperationOf<'createIndex'>,
): void {
  if (isPlainView(openTable(change.catalog, table))) throw new SqlError('wrongObjectType');
  addIndex(change, table, { name, columns, ...(unique && { unique }) });
}

/** Adds an index to the table and its partitions, named as PostgreSQL would if it has no name. */
export function addIndex(change: Change, tableName: string, request: IndexRequest): void {
  const { catalog } = change;
  const table = change.table(tableName);
  for (const column of request.columns) positionOf(table, column);
  if (request.primary && table.indexes.some((index) => index.primary)) {
    throw new SqlError('invalidTableDefinition');
  }
  // Each leaf checks only its own rows, so equal keys must be sure to meet in one leaf.
  const lacksKey = table.partitionBy?.columns.some((key) => !request.columns.includes(key));
  if (request.unique && lacksKey) throw new SqlError('featureNotSupported');
  if (request.name !== undefined) claimName(catalog, request.name);
  if (request.constraint && table.checks.some(({ name }) => name === request.name)) {
    throw new SqlError('duplicateObject');
  }

  const taken = (name: string): boolean =>
    isTaken(catalog, name) || (request.constraint === true && isConstraintName(catalog, name));
  const label = request.primary ? 'pkey' : request.constraint ? 'key' : 'idx';
  const name =
    request.name ?? chooseName(table.name, request.primary ? [] : request.columns, label, taken);
  const index = { ...request, name };
  change.update(table.name, { indexes: [...table.indexes, index] });
  if (index.unique && hasStorage(table)) change.steps.push({ kind: 'verifyUnique', table, index });
  for (const partition of table.partitions) inheritIndex(change, partition, index);
}

/** A partition uses an equal index of its own if it has one to spare. */
export function inheritIndex(change: Change, partition: string, parent: Index): void {
  const { indexes } = change.table(partition);
  const at = indexes.findIndex(
    (own) =>
      own.parent === undefined &&
      own.unique === parent.unique &&
      (own.constraint === true || !parent.constraint) &&
      own.columns.join('\0') === parent.columns.join('\0'),
  );
  if (at < 0) addIndex(change, partition, { ...parent, name: undefined, parent: parent.name });
  else
    change.update(partition, {
      indexes: indexes.with(at, { ...indexes[at]!, parent: parent.name }),
    });
}

/** The indexes that the constraints need: the primary key first, and no two on the same columns. */
export function keysOf(
  constraints: readonly Constraint[],
  columns: readonly string[],
): IndexRequest[] {
  const requests: IndexRequest[] = [];
  for (const constraint of constraints) {
    if (constraint.kind === 'check') continue;
    const primary = constraint.kind === 'primaryKey';
    if (primary && requests[0]?.primary) throw new SqlError('invalidTableDefinition');
    constraint.columns.forEach((name, at) => {
      if (!columns.includes(name)) throw new SqlError('undefinedColumn');
      checkDistinct(constraint.columns.slice(0, at + 1));
    });
    const request = {
      name: constraint.name,
      columns: constraint.columns,
      unique: true,
      constraint: true,
    } as const;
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
