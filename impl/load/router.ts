/** Which leaf a row belongs to. Rows here have the layout of the table that the statement names. */
import {
  type Catalog,
  type Limit,
  type Table,
  partitionsOf,
  positionOf,
  tableNamed,
} from '../../traces/binder/catalog.js';
import { SqlError } from '../../traces/errors.js';
import { type Row, compareDatums } from '../../traces/values/value.js';
import { ColumnReader } from '../tuple/reader.js';

const NO_PARTITION = -1;

/** Finds a row's place in the parent's list of partitions, or `NO_PARTITION`. */
interface PartitionFinder {
  find(row: Row): number;
}

function finderFor(catalog: Catalog, parent: Table, layout: Table): PartitionFinder | undefined {
  switch (parent.partitionBy?.strategy) {
    case undefined:
      return undefined;
    case 'range':
      return new RangeFinder(keyPositions(parent, layout), partitionsOf(catalog, parent));
  }
}

function keyPositions(parent: Table, layout: Table): number[] {
  return (parent.partitionBy?.columns ?? []).map((name) => positionOf(layout, name));
}

class RangeFinder implements PartitionFinder {
  private readonly lowers: (readonly Limit[])[] = [];
  private readonly uppers: (readonly Limit[])[] = [];
  private readonly fallback: number;

  /** The catalog keeps partitions in the order of their bounds, the default one last. */
  constructor(
    private readonly key: readonly number[],
    partitions: readonly Table[],
  ) {
    for (const { partitionOf } of partitions) {
      if (partitionOf?.bound.kind !== 'range') continue;
      this.lowers.push(partitionOf.bound.from);
      this.uppers.push(partitionOf.bound.to);
    }
    this.fallback = this.lowers.length < partitions.length ? this.lowers.length : NO_PARTITION;
  }

  find(row: Row): number {
    const { key, lowers, uppers } = this;
    for (let i = 0; i < key.length; i++) if (row[key[i]!] === null) return this.fallback;

    let low = 0;
    let high = uppers.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.isBelow(row, uppers[middle]!)) high = middle;
      else low = middle + 1;
    }
    return low === uppers.length || this.isBelow(row, lowers[low]!) ? this.fallback : low;
  }

  private isBelow(row: Row, limits: readonly Limit[]): boolean {
    for (let i = 0; i < limits.length; i++) {
      const limit = limits[i]!;
      if (limit.kind !== 'value') return limit.kind === 'maxvalue';
      const order = compareDatums(row[this.key[i]!]!, limit.value);
      if (order !== 0) return order < 0;
    }
    return false;
  }
}

/** One table of the tree under the target. Its children are opened when a row first needs them. */
class Branch<Leaf> {
  private readonly finder: PartitionFinder | undefined;
  private readonly children: (Branch<Leaf> | undefined)[];
  private leaf: Leaf | undefined = undefined;

  constructor(
    private readonly router: Router<Leaf>,
    private readonly table: Table,
  ) {
    this.finder = finderFor(router.catalog, table, router.target);
    this.children = Array.from(table.partitions, () => undefined);
  }

  route(row: Row): Leaf {
    if (this.finder === undefined) return (this.leaf ??= this.router.openLeaf(this.table));
    const place = this.finder.find(row);
    if (place === NO_PARTITION) throw new SqlError('checkViolation');
    return (this.children[place] ??= this.openChild(place)).route(row);
  }

  private openChild(place: number): Branch<Leaf> {
    return new Branch(this.router, tableNamed(this.router.catalog, this.table.partitions[place]!));
  }
}

const NO_KEY: Row = [];

export class Router<Leaf> {
  private readonly root: Branch<Leaf>;
  private readonly keys: ColumnReader | undefined;

  /** Calls `openLeaf` once for each leaf that gets a row. */
  constructor(
    readonly catalog: Catalog,
    readonly target: Table,
    readonly openLeaf: (leaf: Table) => Leaf,
  ) {
    const keysUnder = (table: Table): number[] => [
      ...keyPositions(table, target),
      ...partitionsOf(catalog, table).flatMap(keysUnder),
    ];
    const positions = [...new Set(keysUnder(target))];
    this.keys = positions.length > 0 ? new ColumnReader(target, positions) : undefined;
    this.root = new Branch(this, target);
  }

  route(bytes: Buffer, tuple: number): Leaf {
    return this.root.route(this.keys === undefined ? NO_KEY : this.keys.read(bytes, tuple));
  }
}

/** A partition's constraint: each of its ancestors would send the row its way. */
export class PartitionBounds {
  private readonly steps: { finder: PartitionFinder | undefined; place: number }[] = [];
  private readonly keys: ColumnReader;

  constructor(catalog: Catalog, partition: Table) {
    const positions: number[] = [];
    for (let child = partition; child.partitionOf !== undefined;) {
      const parent = tableNamed(catalog, child.partitionOf.parent);
      const finder = finderFor(catalog, parent, partition);
      this.steps.push({ finder, place: parent.partitions.indexOf(child.name) });
      positions.push(...keyPositions(parent, partition));
      child = parent;
    }
    this.keys = new ColumnReader(partition, positions);
  }

  check(bytes: Buffer, tuple: number): void {
    const row = this.keys.read(bytes, tuple);
    for (let i = 0; i < this.steps.length; i++) {
      const { finder, place } = this.steps[i]!;
      if (finder?.find(row) !== place) throw new SqlError('checkViolation');
    }
  }
}
