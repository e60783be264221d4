import type { Operation } from '../../traces/language/operation.js';
import type { Select } from '../../traces/language/select.js';
import { withoutField } from './lists.js';

/** The names of a table and of all the partitions below it. */
export function familyOf(operations: readonly Operation[], table: string): Set<string> {
  const family = new Set([table]);
  for (const operation of operations) {
    if (operation.kind === 'createPartition' && family.has(operation.parent)) {
      family.add(operation.table);
    }
  }
  return family;
}

/** Turns a partitioned table into a plain one, which stands in for each of its partitions. */
export function* withoutPartitioning(operations: readonly Operation[]): Generator<Operation[]> {
  for (const create of operations) {
    if (create.kind !== 'createTable') continue;
    for (const plain of withoutField(create, 'partitionBy')) {
      const family = familyOf(operations, create.table);
      const toRoot = (name: string): string => (family.has(name) ? create.table : name);
      yield operations
        .filter((other) => other.kind !== 'createPartition' || !family.has(other.parent))
        .map((other) => (other === create ? plain : redirected(other, toRoot)));
    }
  }
}

function redirected(operation: Operation, rename: (table: string) => string): Operation {
  const reading = (query: Select): Select =>
    query.from?.kind === 'table'
      ? { ...query, from: { ...query.from, name: rename(query.from.name) } }
      : query;
  switch (operation.kind) {
    case 'truncate':
      return { ...operation, tables: operation.tables.map(rename) };
    case 'insertValues':
    case 'copy':
      return { ...operation, table: rename(operation.table) };
    case 'insertSelect':
      return { ...operation, table: rename(operation.table), query: reading(operation.query) };
    case 'createTableAs':
    case 'select':
      return { ...operation, query: reading(operation.query) };
    default:
      return operation;
  }
}
