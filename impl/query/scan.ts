import { type Table, positionOf } from '../../traces/binder/catalog.js';
import { quoteName } from '../../traces/sql/quote.js';
import type { Row } from '../../traces/values/value.js';
import type { HeapScan } from '../storage/heap/scan.js';
import { type Attribute, attributesOf, haveSameLayout, takesTuplesOf } from '../tuple/attribute.js';
import * as format from '../tuple/format.js';
import { ColumnReader, locateColumns, widthCovering } from '../tuple/reader.js';
import type { TupleRun } from '../tuple/run.js';
import { Slots } from '../tuple/slots.js';
import type { ToastReader } from '../tuple/varlena.js';
import { viewOf } from '../wal/bytes.js';
import type { RowSource } from './source.js';

// V8 folds a module's own constants into its code, but reloads imported ones at each use.
const { columnCount, hasExternal } = format;

type Pages = Pick<HeapScan, 'bytes' | 'offsets' | 'lengths' | 'count' | 'nextPage'>;

export interface LeafPages<Scan extends Pages = Pages> {
  readonly leaf: Table;
  /** The table whose tuples the pages hold. For a foreign leaf it may be any with the leaf's columns. */
  readonly layout: Table;
  readonly scan: Scan;
  readonly toast: ToastReader;
}

/** The visible rows of a table, leaf after leaf, each with its leaf's name after the last column. */
export class TableScan<Scan extends Pages> implements RowSource {
  readonly row: Slots;
  private readonly positions: readonly number[];
  private readonly width: number;
  private leaf: Table | undefined = undefined;
  /** The current leaf's own, since its dropped and missing columns may differ from the table's. */
  private attributes: readonly Attribute[] = [];
  private map: LayoutMap | undefined = undefined;
  private page: Scan | undefined = undefined;
  private nextTuple = 0;
  /** Whether the current leaf's tuples suit the table that they are loaded into. */
  private mayCopy: boolean | undefined = undefined;

  /** The row means something only at `positions`. */
  constructor(
    private readonly table: Table,
    positions: readonly number[],
    private readonly leaves: Iterator<LeafPages<Scan>>,
  ) {
    this.positions = positions.filter((position) => position < table.columns.length);
    this.width = widthCovering(this.positions);
    this.row = new Slots([...attributesOf(table).map(({ type }) => type), undefined]);
  }

  /** The tuple that `row` was last read from. */
  get current(): { leaf: Table; page: Scan; index: number } {
    return { leaf: this.leaf!, page: this.page!, index: this.nextTuple - 1 };
  }

  refill(): boolean {
    while (this.page?.nextPage() !== true) {
      const next = this.leaves.next();
      if (next.done === true) return false;
      this.open(next.value);
    }
    this.nextTuple = 0;
    return true;
  }

  next(): boolean {
    const { page, map } = this;
    if (page === undefined || this.nextTuple === page.count) return false;
    const tuple = page.offsets[this.nextTuple++]!;
    if (map === undefined) locateColumns(this.attributes, this.width, page.bytes, tuple, this.row);
    else map.locate(page.bytes, tuple, this.row);
    return true;
  }

  /** A tuple that has every column, and no value out of line, is what a builder would make of it. */
  appendTuples(attributes: readonly Attribute[], run: TupleRun, runBytes: number): void {
    const { page } = this;
    if (page === undefined || this.map !== undefined) return;
    if (!(this.mayCopy ??= takesTuplesOf(attributes, this.attributes))) return;
    const { bytes, offsets, lengths, count } = page;
    const view = viewOf(bytes);
    let next = this.nextTuple;
    for (; next < count && run.arena.usedBytes < runBytes; next++) {
      const tuple = offsets[next]!;
      if (hasExternal(bytes, tuple) || columnCount(bytes, tuple) !== attributes.length) break;
      run.appendStored(view, tuple, lengths[next]!);
    }
    this.nextTuple = next;
  }

  private open({ leaf, layout, scan, toast }: LeafPages<Scan>): void {
    const { table, row } = this;
    this.leaf = leaf;
    this.page = scan;
    this.mayCopy = undefined;
    this.attributes = attributesOf(layout);
    row.toast = toast;
    row.values[table.columns.length] = quoteName(leaf.name);
    const needsMap = this.width > 0 && !haveSameLayout(layout, table);
    this.map = needsMap ? new LayoutMap(layout, table, this.positions, row.toast) : undefined;
  }
}

/** A row that can stand for a tuple of the table. */
export function storedRow(table: Table): Slots {
  return Slots.ofTuple(attributesOf(table));
}

export function livePositions(table: Table): number[] {
  return table.columns.flatMap(({ dropped }, position) => (dropped ? [] : [position]));
}

/** Turns a load's tuples for `leaf` into rows of values that outlive them, in the layout of `table`. */
export function copier(leaf: Table, table: Table): (bytes: Buffer, tuple: number) => Row {
  const live = livePositions(table);
  const map = new LayoutMap(leaf, table, live);
  const row = storedRow(table);
  return (bytes, tuple) => {
    map.locate(bytes, tuple, row);
    row.decode(live);
    return [...row.values];
  };
}

/**
 * Reads tuples of one table as rows of a relative, which has the same column names, but its own
 * order and dropped columns. It decodes and copies nothing.
 */
export class LayoutMap {
  private readonly reader: ColumnReader;

  /** `positions` are the live columns of `to` that are wanted. */
  constructor(
    from: Table,
    to: Table,
    private readonly positions: readonly number[],
    toast?: ToastReader,
  ) {
    const origins =
      from === to ? positions : positions.map((at) => positionOf(from, to.columns[at]!.name));
    this.reader = new ColumnReader(from, origins, toast);
  }

  /** Leaves the row's other columns as they are. */
  locate(bytes: Buffer, tuple: number, row: Slots): void {
    const { reader, positions } = this;
    const source = reader.locate(bytes, tuple);
    row.follow(source);
    for (let i = 0; i < positions.length; i++)
      row.pass(positions[i]!, source, reader.positions[i]!);
  }
}
