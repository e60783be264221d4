/** PARTITION OF and ATTACH PARTITION. */
import { isDeepStrictEqual } from 'node:util';
import { SqlError, Unsupported } from '../errors.js';
import type { OperationOf } from '../language/operation.js';
import { bindBound, compareBounds, conflicts, isEmpty } from './bounds.js';
import {
  type Bound,
  type Column,
  type Table,
  columnNamed,
  liveColumns,
  partitionsOf,
} from './catalog.js';
import type { Change } from './change.js';
import { hasCheck } from './checks.js';
import { checkSameCollation } from './collation.js';
import { addConstraints, checkPartitionKey, newTable } from './create-table.js';
import { defaultOf, generationOf } from './defaults.js';
import { inheritIndex } from './indexes.js';
import { checkDistinct, isTaken, openTable } from './names.js';
import { inheritTrigger } from './triggers.js';

export function createPartition(change: Change, create: OperationOf<'createPartition'>): void {
  if (create.ifNotExists && isTaken(change.catalog, create.table)) return;
  const parent = openTable(change.catalog, create.parent);
  if (parent.view) throw new SqlError('wrongObjectType');
  change.lock([parent]);
  const options = create.columns ?? [];
  checkDistinct(options.map(({ name }) => name));
  if (options.some(({ name }) => columnNamed(parent, name).generated)) {
    throw new Unsupported("options for a partition's generated column");
  }
  const columns = liveColumns(parent).map(({ missing: _, sequence, ...column }): Column => {
    const own = options.find(({ name }) => name === column.name);
    return { ...column, ...own, ...(sequence !== undefined && !own?.default && { sequence }) };
  });
  const table = {
    ...newTable(change.catalog, create.table, columns, create),
    checks: parent.checks,
  };
  for (const column of columns) defaultOf(change.catalog, column);
  const bound = bindBound(parent, create.bound);
  checkRoom(change, parent, bound);
  change.create(table);
  if (table.partitionBy) checkPartitionKey(table, table.partitionBy);
  link(change, parent, table, bound);
  addConstraints(change, table.name, create.constraints ?? []);
}

export function attachPartition(change: Change, attach: OperationOf<'attachPartition'>): void {
  const parent = openTable(change.catalog, attach.parent);
  if (parent.view) throw new SqlError('wrongObjectType');
  const bound = bindBound(parent, attach.bound);
  const table = openTable(change.catalog, attach.table);
  if (table.view || table.partitionOf) throw new SqlError('wrongObjectType');
  const family = change.family(table.name);
  if (family.includes(parent)) throw new SqlError('duplicateTable');
  const names = liveColumns(parent).map(({ name }) => name);
  if (liveColumns(table).some(({ name }) => !names.includes(name)))
    throw new SqlError('datatypeMismatch');
  checkRoom(change, parent, bound);
  const fits =
    liveColumns(parent).every((column) => matchesColumn(table, column)) &&
    parent.checks.every((check) => hasCheck(table, check));
  if (!fits) throw new SqlError('datatypeMismatch');
  change.lock(family);
  link(change, parent, table, bound);
  change.steps.push({ kind: 'verifyBounds', table });
}

/** Columns match by name, in any order. */
function matchesColumn(table: Table, wanted: Column): boolean {
  const own = liveColumns(table).find(({ name }) => name === wanted.name);
  if (own === undefined || (wanted.notNull && !own.notNull)) return false;
  if (own.type.name !== wanted.type.name || own.type.length !== wanted.type.length) return false;
  checkSameCollation(own, wanted);
  if (own.generated && !wanted.generated) {
    throw new Unsupported("a partition's generated column that is plain in its parent");
  }
  if (!wanted.generated) return true;
  return (
    own.generated !== undefined &&
    isDeepStrictEqual(generationOf(table, own), generationOf(table, wanted))
  );
}

function checkRoom(change: Change, parent: Table, bound: Bound): void {
  const siblings = partitionsOf(change.catalog, parent);
  if (isEmpty(bound) || siblings.some((sibling) => conflicts(sibling.partitionOf!.bound, bound))) {
    throw new SqlError('invalidObjectDefinition');
  }
}

export function defaultPartition(change: Change, parent: Table): Table | undefined {
  return partitionsOf(change.catalog, parent).find(
    ({ partitionOf }) => partitionOf!.bound.kind === 'default',
  );
}

function link(change: Change, parent: Table, table: Table, bound: Bound): void {
  const fallback = defaultPartition(change, parent);
  if (fallback !== undefined) {
    // The new partition may claim rows that the default one holds.
    change.lock(change.family(fallback.name));
  }
  change.update(table.name, { partitionOf: { parent: parent.name, bound } });
  const after = partitionsOf(change.catalog, parent).filter(
    (sibling) => compareBounds(sibling.partitionOf!.bound, bound) < 0,
  ).length;
  change.update(parent.name, { partitions: parent.partitions.toSpliced(after, 0, table.name) });
  for (const index of parent.indexes) inheritIndex(change, table.name, index);
  for (const trigger of parent.triggers) inheritTrigger(change, table.name, trigger);
  if (fallback !== undefined) change.steps.push({ kind: 'verifyBounds', table: fallback });
}
