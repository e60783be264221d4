import type { Table } from '../../traces/binder/catalog.js';
import { VARIABLE } from '../../traces/values/type.js';
import type { Row } from '../../traces/values/value.js';
import { type Attribute, attributesOf } from './attribute.js';
import { readWord } from './datum.js';
import { HOFF_OFFSET, LONG_HEADER_BYTES, alignUp, hasNulls, isNullAt } from './format.js';
import { Slots, UNDECODED } from './slots.js';

/** Points `row` at the first `width` columns of a tuple, and decodes none. */
export function locateColumns(
  attributes: readonly Attribute[],
  width: number,
  bytes: Buffer,
  tuple: number,
  row: Slots,
): void {
  const { values, starts, ends } = row;
  const nullable = hasNulls(bytes, tuple);
  let at = tuple + bytes[tuple + HOFF_OFFSET]!;
  row.bytes = bytes;
  for (let i = 0; i < width; i++) {
    if (nullable && isNullAt(bytes, tuple, i)) {
      values[i] = null;
      continue;
    }
    const { widthBytes, alignBytes } = attributes[i]!;
    if (widthBytes !== VARIABLE) {
      at = alignUp(at, alignBytes);
      starts[i] = at;
      at += widthBytes;
    } else if ((bytes[at]! & 1) !== 0) {
      starts[i] = at + 1;
      at += bytes[at]! >> 1;
    } else {
      at = alignUp(at, alignBytes);
      starts[i] = at + LONG_HEADER_BYTES;
      at += readWord(bytes, at) >>> 2;
    }
    ends[i] = at;
    values[i] = UNDECODED;
  }
}

/** How many of a table's leading columns must be located to reach these positions. */
export function widthCovering(positions: readonly number[]): number {
  return Math.max(-1, ...positions) + 1;
}

/** Reads a few columns of each tuple as values. */
export class ColumnReader {
  private readonly attributes: readonly Attribute[];
  private readonly width: number;
  private readonly row: Slots;

  constructor(
    table: Table,
    private readonly positions: readonly number[],
  ) {
    this.attributes = attributesOf(table);
    this.width = widthCovering(positions);
    this.row = new Slots(this.attributes.map(({ type }) => type));
  }

  /** The row is reused, and means something only at the reader's positions. */
  read(bytes: Buffer, tuple: number): Row {
    locateColumns(this.attributes, this.width, bytes, tuple, this.row);
    this.row.decode(this.positions);
    return this.row.values;
  }
}
