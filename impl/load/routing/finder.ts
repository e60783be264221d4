/** One level of routing: which of a table's own partitions takes a key. */
import { keyTypes } from '../../../traces/binder/bounds.js';
import { type Catalog, type Table, partitionsOf } from '../../../traces/binder/catalog.js';
import type { Slots } from '../../tuple/slots.js';
import { HashFinder } from './hash.js';
import { ListFinder } from './list.js';
import { numberLineFor } from './number-line.js';
import { RangeFinder } from './range.js';

export const NO_PARTITION = -1;

export interface Finder {
  /**
   * A place in the parent's list of partitions, or `NO_PARTITION`. The key's columns are at
   * `positions` of the row, located but not decoded.
   */
  find(row: Slots, positions: readonly number[]): number;
}

/** A trigger may start a load for every row, and each must not sort a thousand bounds again. */
const known = new WeakMap<Catalog, Map<Table, Finder>>();

export function finderOf(catalog: Catalog, parent: Table): Finder {
  const finders = known.get(catalog) ?? new Map<Table, Finder>();
  known.set(catalog, finders);
  if (!finders.has(parent)) finders.set(parent, buildFinder(catalog, parent));
  return finders.get(parent)!;
}

function buildFinder(catalog: Catalog, parent: Table): Finder {
  // The catalog keeps partitions in the order of their bounds, the default one last.
  const bounds = partitionsOf(catalog, parent).map(({ partitionOf }) => partitionOf!.bound);
  const fallback = bounds.at(-1)?.kind === 'default' ? bounds.length - 1 : NO_PARTITION;
  const types = keyTypes(parent);
  switch (parent.partitionBy!.strategy) {
    case 'range':
      return numberLineFor(types, bounds, fallback) ?? new RangeFinder(bounds, fallback);
    case 'list':
      return numberLineFor(types, bounds, fallback) ?? new ListFinder(bounds, fallback);
    case 'hash':
      return new HashFinder(types, bounds, fallback);
  }
}
