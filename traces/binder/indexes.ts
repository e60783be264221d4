import { SqlError } from '../errors.js';
import { type Catalog, type Index, type Table, withTables } from './catalog.js';
import { isConstraintName } from './checks.js';
import { chooseName, claimName, isTaken } from './names.js';

export type IndexRequest = Omit<Index, 'name'> & { readonly name?: string | undefined };

/** The table with one more index, named as PostgreSQL would if the request has no name. */
export function withIndex(catalog: Catalog, table: Table, request: IndexRequest): Table {
  // Each leaf checks only its own rows, so equal keys must be sure to meet in one leaf.
  const lacksKey = table.partitionBy?.columns.some((key) => !request.columns.includes(key));
  if (request.unique && lacksKey) throw new SqlError('featureNotSupported');

  const current = withTables(catalog, [table]);
  if (request.name !== undefined) claimName(current, request.name);
  if (table.checks.some(({ name }) => name === request.name)) throw new SqlError('duplicateObject');
  const taken = (name: string): boolean =>
    isTaken(current, name) || isConstraintName(current, name);
  const name =
    request.name ??
    (request.primary
      ? chooseName(table.name, [], 'pkey', taken)
      : chooseName(table.name, request.columns, 'key', taken));
  return { ...table, indexes: [...table.indexes, { ...request, name }] };
}
