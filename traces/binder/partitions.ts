/** CREATE TABLE … PARTITION OF. */
import { SqlError } from '../errors.js';
import type { OperationOf } from '../language/operation.js';
import { bindBound, compareBounds, conflicts } from './bounds.js';
import { type Catalog, type Table, partitionsOf, positionOf, withTables } from './catalog.js';
import { newTable, storageFor } from './create-table.js';
import { withIndex } from './indexes.js';
import { openTable } from './names.js';
import type { Plan, Step } from './plan.js';

export function bindCreatePartition(
  catalog: Catalog,
  create: OperationOf<'createPartition'>,
): Plan {
  const parent = openTable(catalog, create.parent);
  const bare = newTable(catalog, create.table, parent.columns);
  if (parent.partitionBy === undefined) throw new SqlError('invalidObjectDefinition');
  const key = parent.partitionBy.columns.map(
    (name) => parent.columns[positionOf(parent, name)]!.type,
  );
  const bound = bindBound(create.bound, key);
  const siblings = partitionsOf(catalog, parent);
  if (siblings.some((sibling) => conflicts(sibling.partitionOf!.bound, bound))) {
    throw new SqlError('invalidObjectDefinition');
  }

  let table: Table = {
    ...bare,
    checks: parent.checks,
    partitionOf: { parent: parent.name, bound },
  };
  for (const index of parent.indexes)
    table = withIndex(catalog, table, { ...index, name: undefined });
  const partitions = [...siblings, table]
    .sort((a, b) => compareBounds(a.partitionOf!.bound, b.partitionOf!.bound))
    .map(({ name }) => name);
  // The new partition may claim rows that the default one holds.
  const verify = siblings
    .filter((sibling) => sibling.partitionOf!.bound.kind === 'default')
    .map((sibling): Step => ({ kind: 'verifyBounds', table: sibling }));
  return {
    catalog: withTables(catalog, [table, { ...parent, partitions }]),
    steps: [...storageFor(table), ...verify],
  };
}
