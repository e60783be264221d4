/** Known bugs of partitioned tables. */
import { catalogAt } from './evidence.js';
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
      const { tables } = catalogAt(failure);
      const hasDefault = tables
        .get(operation.parent)!
        .partitions.some((name) => tables.get(name)!.partitionOf!.bound.kind === 'default');
      return hasDefault && values.length > 1 && values.some(({ kind }) => kind === 'null');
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
];
