import { type Table, leavesOf } from '../../traces/binder/catalog.js';
import { quoteName } from '../../traces/sql/quote.js';
import type { HeapScan } from '../storage/api.js';
import { type Attribute, attributesOf, haveSameLayout } from '../tuple/attribute.js';
import { locateColumns, widthCovering } from '../tuple/reader.js';
import { Slots } from '../tuple/slots.js';
import { LayoutMap } from './layout.js';
import type { Match } from './matching.js';
import type { RowSource } from './source.js';
import type { Statement } from './statement.js';

/** The visible rows of a table, leaf after leaf, each with its leaf's name after the last column. */
export class TableScan implements RowSource {
  readonly row: Slots;
  private readonly positions: readonly number[];
  private readonly width: number;
  private readonly leaves: readonly Table[];
  private nextLeaf = 0;
  /** The current leaf's own, since its dropped and missing columns may differ from the table's. */
  private attributes: readonly Attribute[] = [];
  private map: LayoutMap | undefined = undefined;
  private page: HeapScan | undefined = undefined;
  private nextTuple = 0;

  /** The row means something only at `positions`. */
  constructor(
    private readonly statement: Statement,
    private readonly table: Table,
    positions: readonly number[],
  ) {
    this.positions = positions.filter((position) => position < table.columns.length);
    this.width = widthCovering(this.positions);
    this.row = new Slots([...attributesOf(table).map(({ type }) => type), undefined]);
    this.leaves = leavesOf(statement.work.catalog, table);
  }

  /** The tuple that `row` was last read from. */
  get current(): Match {
    return { leaf: this.leaves[this.nextLeaf - 1]!, page: this.page!, index: this.nextTuple - 1 };
  }

  refill(): boolean {
    while (this.page?.nextPage() !== true) {
      const leaf = this.leaves[this.nextLeaf++];
      if (leaf === undefined) return false;
      this.open(leaf);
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

  private open(leaf: Table): void {
    const { table, row, statement } = this;
    this.page = statement.scan(leaf);
    this.attributes = attributesOf(leaf);
    row.toast = statement.work.toastOf(leaf);
    row.values[table.columns.length] = quoteName(leaf.name);
    const needsMap = this.width > 0 && !haveSameLayout(leaf, table);
    this.map = needsMap ? new LayoutMap(leaf, table, this.positions, row.toast) : undefined;
  }
}
