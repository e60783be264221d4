/** Which leaf a tuple belongs to. A key's columns are found by name, so any layout will do. */
import {
  type Catalog,
  type Table,
  positionOf,
  tableNamed,
} from '../../../traces/binder/catalog.js';
import { SqlError } from '../../../traces/errors.js';
import { type Attribute, attributesOf } from '../../tuple/attribute.js';
import { locateColumns, widthCovering } from '../../tuple/reader.js';
import { Slots } from '../../tuple/slots.js';
import type { ToastReader } from '../../tuple/varlena.js';
import { type Finder, NO_PARTITION, finderOf } from './finder.js';

/** The choice that one partitioned table makes, for tuples in the layout of some relative. */
class Fork {
  private readonly finder: Finder;
  private readonly attributes: readonly Attribute[];
  private readonly positions: readonly number[];
  private readonly width: number;
  private readonly row: Slots;

  constructor(catalog: Catalog, parent: Table, layout: Table, toast?: ToastReader) {
    this.finder = finderOf(catalog, parent);
    this.positions = parent.partitionBy!.columns.map((name) => positionOf(layout, name));
    this.width = widthCovering(this.positions);
    this.attributes = attributesOf(layout);
    this.row = new Slots(this.attributes.slice(0, this.width).map(({ type }) => type));
    this.row.toast = toast;
  }

  placeOf(bytes: Buffer, tuple: number): number {
    locateColumns(this.attributes, this.width, bytes, tuple, this.row);
    return this.finder.find(this.row, this.positions);
  }
}

/** Routes from one table of the tree down. A child is opened when a row first needs it. */
export class Router<Leaf> {
  private readonly fork: Fork | undefined;
  private readonly children: (Router<Leaf> | undefined)[];
  private leaf: Leaf | undefined = undefined;

  /** Tuples have the layout of `target`. Calls `openLeaf` once for each leaf that gets one. */
  constructor(
    private readonly catalog: Catalog,
    private readonly target: Table,
    private readonly openLeaf: (leaf: Table) => Leaf,
    private readonly table: Table = target,
  ) {
    this.fork = table.partitionBy && new Fork(catalog, table, target);
    this.children = table.partitions.map(() => undefined);
  }

  route(bytes: Buffer, tuple: number): Leaf {
    if (this.fork === undefined) return (this.leaf ??= this.openLeaf(this.table));
    const place = this.fork.placeOf(bytes, tuple);
    if (place === NO_PARTITION) throw new SqlError('checkViolation');
    return (this.children[place] ??= this.openChild(place)).route(bytes, tuple);
  }

  private openChild(place: number): Router<Leaf> {
    const child = tableNamed(this.catalog, this.table.partitions[place]!);
    return new Router(this.catalog, this.target, this.openLeaf, child);
  }
}

/** A partition's constraint: each of its ancestors would send the row its way. */
export class PartitionBounds {
  private readonly steps: { fork: Fork; place: number }[] = [];

  /** Tuples have the partition's layout. Only those from its heap need `toast`. */
  constructor(catalog: Catalog, partition: Table, toast?: ToastReader) {
    for (let child = partition; child.partitionOf !== undefined;) {
      const parent = tableNamed(catalog, child.partitionOf.parent);
      const fork = new Fork(catalog, parent, partition, toast);
      this.steps.push({ fork, place: parent.partitions.indexOf(child.name) });
      child = parent;
    }
  }

  admits(bytes: Buffer, tuple: number): boolean {
    for (let i = 0; i < this.steps.length; i++) {
      const { fork, place } = this.steps[i]!;
      if (fork.placeOf(bytes, tuple) !== place) return false;
    }
    return true;
  }

  check(bytes: Buffer, tuple: number): void {
    if (!this.admits(bytes, tuple)) throw new SqlError('checkViolation');
  }
}
