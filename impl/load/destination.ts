import type { Catalog, Table } from '../../traces/binder/catalog.js';
import type { AfterQueue } from '../triggers/after-queue.js';
import type { TriggerRunner } from '../triggers/runner.js';
import { triggersOf } from '../triggers/timing.js';
import { RowConstraints } from './constraints.js';
import type { Leaf } from './leaf.js';
import { Reshaper, needsReshaping } from './reshaper.js';
import { PartitionBounds } from './routing/router.js';

/** What stands between routing and one leaf: all that a row must go through by itself. */
export class Destination {
  readonly reshaper: Reshaper | undefined;
  /** Whether a tuple can go on to the leaf unseen. */
  readonly admitsAll: boolean;
  private readonly constraints: RowConstraints;
  private readonly bounds: PartitionBounds | undefined;
  private readonly remember: ((bytes: Buffer, tuple: number) => void) | undefined;

  constructor(
    catalog: Catalog,
    target: Table,
    readonly leaf: Leaf,
    triggers: TriggerRunner,
    after: AfterQueue,
  ) {
    const { table } = leaf;
    // Routing vouches for the bounds, unless a trigger has had the row since.
    const isVouchedFor = table !== target && triggersOf(table).before.length === 0;
    this.bounds =
      table.partitionOf && !isVouchedFor ? new PartitionBounds(catalog, table) : undefined;
    this.reshaper = needsReshaping(target, table)
      ? new Reshaper(target, table, this.bounds, triggers)
      : undefined;
    this.constraints = new RowConstraints(table);
    this.remember = after.recorderFor(table);
    this.admitsAll = !(this.bounds ?? this.reshaper ?? this.remember) && this.constraints.areNone;
  }

  /** Takes a finished tuple in the leaf's layout. From here on only storage can refuse it. */
  admit(bytes: Buffer, tuple: number): void {
    this.constraints.check(bytes, tuple);
    this.bounds?.check(bytes, tuple);
    this.remember?.(bytes, tuple);
  }
}
