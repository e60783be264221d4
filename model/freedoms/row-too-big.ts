/**
 * Freedom: row too big.
 *
 * A tuple must fit in a page once its long values are compressed or moved out of line. Compression
 * can leave a value a little smaller or larger than a TOAST pointer, and the model does not
 * compress. Where only that decides, both outcomes are allowed. A row that fits uncompressed never fails.
 */
import { type Column, type Table, storageOf } from '../../traces/binder/catalog.js';
import { LAYOUT, VARIABLE, storedBytes } from '../../traces/values/type.js';
import type { Row } from '../../traces/values/value.js';

const MAX_TUPLE_BYTES = 8160;
const POINTER_BYTES = 18;
/** Values of up to this size, header included, are left alone. */
const LEFT_ALONE_BYTES = 24;
const MAX_SHORT_PAYLOAD_BYTES = 126;
const MIN_COMPRESSIBLE_BYTES = 32;
const MIN_COMPRESSED_BYTES = 12;

export type Fit = 'fits' | 'compression decides' | 'too big';

/** `packsPlain`: whether a short PLAIN value gets a one-byte header, as it does from INSERT but not COPY. */
export function fitOf(leaf: Table, row: Row, packsPlain: boolean): Fit {
  const fits = (compression: Compression): boolean =>
    tupleBytes(leaf, row, compression, packsPlain) <= MAX_TUPLE_BYTES;
  return fits('worst') ? 'fits' : fits('best') ? 'compression decides' : 'too big';
}

type Compression = 'best' | 'worst';

function alignUp(bytes: number, to: number): number {
  return Math.ceil(bytes / to) * to;
}

function tupleBytes(leaf: Table, row: Row, compression: Compression, packsPlain: boolean): number {
  const header = alignUp(23 + (row.includes(null) ? Math.ceil(row.length / 8) : 0), 8);
  return leaf.columns.reduce((end: number, column: Column, at) => {
    const value = row[at]!;
    const { widthBytes, alignBytes } = LAYOUT[column.type.name];
    if (value === null) return end;
    if (widthBytes !== VARIABLE) return alignUp(end, alignBytes) + widthBytes;
    const payload = storedBytes(column.type, value);
    const storage = storageOf(column);
    if (storage === 'plain') {
      return packsPlain && payload <= MAX_SHORT_PAYLOAD_BYTES
        ? end + 1 + payload
        : alignUp(end, 4) + 4 + payload;
    }
    if (payload < LEFT_ALONE_BYTES) return end + 1 + payload;
    if (storage === 'external' || payload < MIN_COMPRESSIBLE_BYTES) return end + POINTER_BYTES;
    return compression === 'best' ? end + MIN_COMPRESSED_BYTES : alignUp(end, 4) + LEFT_ALONE_BYTES;
  }, header);
}
