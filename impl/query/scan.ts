import { type Table, leavesOf } from '../../traces/binder/catalog.js';
import { quoteName } from '../../traces/sql/quote.js';
import type { HeapScan } from '../storage/api.js';
import { type Attribute, attributesOf } from '../tuple/attribute.js';
import { locateColumns, widthCovering } from '../tuple/reader.js';
import { Slots } from '../tuple/slots.js';
import type { View } from '../view.js';
import type { RowSource } from './source.js';

/** The visible rows of a table, leaf after leaf, each with its leaf's name after the last column. */
export class TableScan implements RowSource {
  readonly row: Slots;
  private readonly attributes: readonly Attribute[];
  private readonly width: number;
  private readonly leaves: readonly Table[];
  private nextLeaf = 0;
  private page: HeapScan | undefined = undefined;
  private nextTuple = 0;

  /** The row means something only at `positions`. */
  constructor(
    private readonly view: View,
    table: Table,
    positions: readonly number[],
  ) {
    this.attributes = attributesOf(table);
    this.width = widthCovering(positions.filter((position) => position < table.columns.length));
    this.row = new Slots([...this.attributes.map(({ type }) => type), undefined]);
    this.leaves = leavesOf(view.catalog, table);
  }

  refill(): boolean {
    while (this.page?.nextPage() !== true) {
      const leaf = this.leaves[this.nextLeaf++];
      if (leaf === undefined) return false;
      this.page = this.view.scan(leaf);
      this.row.values[this.attributes.length] = quoteName(leaf.name);
    }
    this.nextTuple = 0;
    return true;
  }

  next(): boolean {
    const { page } = this;
    if (page === undefined || this.nextTuple === page.count) return false;
    const tuple = page.offsets[this.nextTuple++]!;
    locateColumns(this.attributes, this.width, page.bytes, tuple, this.row);
    return true;
  }
}
