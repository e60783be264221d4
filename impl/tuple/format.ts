/**
 * A heap tuple as PostgreSQL 15 stores it. Storage owns the first 18 bytes.
 *
 *   0           18          20         22     23            hoff
 *   | xmin ... | infomask2 | infomask | hoff | null bitmap | column | padding | column ...
 *
 * The bitmap is there only if some column is NULL. A set bit means that the column is present, and
 * a NULL takes no room in the data. A tuple starts 8-aligned, so alignment within its buffer is
 * alignment within the tuple.
 */
export const INFOMASK2_OFFSET = 18;
export const INFOMASK_OFFSET = 20;
export const HOFF_OFFSET = 22;
export const BITMAP_OFFSET = 23;

export const HAS_NULL = 0x01;
export const HAS_VARWIDTH = 0x02;

export const TUPLE_ALIGN_BYTES = 8;

/** A varlena with at most this much payload has a 1-byte header and needs no alignment. */
export const MAX_SHORT_PAYLOAD_BYTES = 126;
export const LONG_HEADER_BYTES = 4;

export function alignUp(offset: number, alignBytes: number): number {
  return (offset + alignBytes - 1) & -alignBytes;
}

export function hasNulls(bytes: Buffer, tuple: number): boolean {
  return (bytes[tuple + INFOMASK_OFFSET]! & HAS_NULL) !== 0;
}

/** Only for a tuple that `hasNulls`. */
export function isNullAt(bytes: Buffer, tuple: number, position: number): boolean {
  return (bytes[tuple + BITMAP_OFFSET + (position >> 3)]! & (1 << (position & 7))) === 0;
}
