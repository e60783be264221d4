/** Partitions share their parent's column names, but not its order or its dropped columns. */
import { type Table, positionOf } from '../../traces/binder/catalog.js';
import { type Attribute, attributesOf } from '../tuple/attribute.js';
import { locateColumns, widthCovering } from '../tuple/reader.js';
import { Slots } from '../tuple/slots.js';
import type { ToastReader } from '../tuple/varlena.js';

/** A row that can stand for a tuple of the table. */
export function storedRow(table: Table): Slots {
  return new Slots(attributesOf(table).map(({ type }) => type));
}

export function livePositions(table: Table): number[] {
  return table.columns.flatMap(({ dropped }, position) => (dropped ? [] : [position]));
}

/** Reads tuples of one table as rows of a relative. It decodes and copies nothing. */
export class LayoutMap {
  private readonly attributes: readonly Attribute[];
  private readonly origins: readonly number[];
  private readonly width: number;
  private readonly source: Slots;

  /** `positions` are the live columns of `to` that are wanted. */
  constructor(
    from: Table,
    to: Table,
    private readonly positions: readonly number[],
    toast?: ToastReader,
  ) {
    this.attributes = attributesOf(from);
    this.origins =
      from === to ? positions : positions.map((at) => positionOf(from, to.columns[at]!.name));
    this.width = widthCovering(this.origins);
    this.source = storedRow(from);
    this.source.toast = toast;
  }

  /** Leaves the row's other columns as they are. */
  locate(bytes: Buffer, tuple: number, row: Slots): void {
    const { source, positions, origins } = this;
    locateColumns(this.attributes, this.width, bytes, tuple, source);
    row.follow(source);
    for (let i = 0; i < positions.length; i++) row.pass(positions[i]!, source, origins[i]!);
  }
}
