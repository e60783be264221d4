/** Known bugs of partitioned tables. */
import { isDeepStrictEqual } from 'node:util';
import type { Catalog, Table } from '../../traces/binder/catalog.js';
import { catalogAt, modelAt } from './evidence.js';
import type { KnownBug } from './known-bug.js';

export const PARTITION_BUGS: readonly KnownBug[] = [
  {
    name: 'attach-leaves-claimed-rows-in-default',
    affects: [{ from: '11.0' }],
    signature: /^outcome\/attachPartition\/done-instead-of-23514$/,
    showsUnshrunk: true,
    matches: (failure) => {
      const { operation } = failure.finding;
      if (operation?.kind !== 'attachPartition' || operation.bound.kind !== 'list') return false;
      const { values } = operation.bound;
      if (values.length < 2 || !values.some(({ kind }) => kind === 'null')) return false;
      // With the new partition's own rows gone, only the default partition's can be to blame.
      const model = modelAt(failure);
      model.execute({ kind: 'delete', table: operation.table });
      return isDeepStrictEqual(model.execute(operation).outcome, failure.finding.expected);
    },
  },
  {
    name: 'attach-to-view-raises-internal-error',
    affects: [{ from: '10.0', before: '13.2' }],
    signature: /^outcome\/attachPartition\/XX000-instead-of-42809$/,
    showsUnshrunk: true,
    matches: (failure) => {
      const { operation } = failure.finding;
      if (operation?.kind !== 'attachPartition') return false;
      return catalogAt(failure).tables.get(operation.parent)?.view !== undefined;
    },
  },
  {
    name: 'attach-misreads-default-partition',
    affects: [{ from: '11.0', before: '11.5' }],
    signature: /^outcome\/attachPartition\//,
    matches: (failure) => {
      const { operation } = failure.finding;
      if (operation?.kind !== 'attachPartition') return false;
      const { tables } = catalogAt(failure);
      const parent = tables.get(operation.parent);
      const fallback = parent && defaultPartitionOf(tables, parent);
      const layout = ({ columns }: Table): string =>
        JSON.stringify(columns.map(({ name }) => name));
      return fallback !== undefined && layout(fallback) !== layout(parent!);
    },
  },
];

function defaultPartitionOf(tables: Catalog['tables'], { partitions }: Table): Table | undefined {
  return partitions
    .map((name) => tables.get(name)!)
    .find(({ partitionOf }) => partitionOf!.bound.kind === 'default');
}
