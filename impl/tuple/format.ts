/**
 * A heap tuple as PostgreSQL 15 stores it. Storage owns the first 18 bytes, but see line.ts.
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
export const HAS_EXTERNAL = 0x04;

const COLUMN_COUNT_MASK = 0x07ff;
/** Of the word that holds infomask2 and infomask, the bits that are not storage's. */
export const CONTENT_MASK = COLUMN_COUNT_MASK | ((HAS_NULL | HAS_VARWIDTH | HAS_EXTERNAL) << 16);

export const TUPLE_ALIGN_BYTES = 8;

/** A varlena with at most this much payload has a 1-byte header and needs no alignment. */
export const MAX_SHORT_PAYLOAD_BYTES = 126;
export const LONG_HEADER_BYTES = 4;

export function alignUp(offset: number, alignBytes: number): number {
  return (offset + alignBytes - 1) & -alignBytes;
}

/** Where the data starts in a tuple without NULLs. */
export const PLAIN_HEADER_BYTES = alignUp(BITMAP_OFFSET, TUPLE_ALIGN_BYTES);

export function bitmapHeaderBytes(columns: number): number {
  return alignUp(BITMAP_OFFSET + Math.ceil(columns / 8), TUPLE_ALIGN_BYTES);
}

/** The most that a tuple takes, apart from the payloads of its varlenas, whose width is negative. */
export function fixedRoomBytes(
  attributes: readonly { readonly widthBytes: number; readonly alignBytes: number }[],
): number {
  return attributes.reduce(
    (room, { widthBytes, alignBytes }) =>
      room + alignBytes + Math.max(widthBytes, LONG_HEADER_BYTES),
    bitmapHeaderBytes(attributes.length),
  );
}

/** Padding must be zero: that is how a reader tells it from a 1-byte varlena header. */
export function pad(view: DataView, start: number, alignBytes: number): number {
  if ((start & (alignBytes - 1)) === 0) return start;
  view.setInt32(start, 0);
  if (alignBytes > 4) view.setInt32(start + 4, 0);
  return (start + alignBytes - 1) & -alignBytes;
}

export function shortHeader(payloadBytes: number): number {
  return ((payloadBytes + 1) << 1) | 1;
}

/** Returns where the payload starts. It writes nothing from there on. */
export function writeLongHeader(
  view: DataView,
  start: number,
  payloadBytes: number,
  flags: number,
): number {
  const at = pad(view, start, LONG_HEADER_BYTES);
  view.setInt32(at, ((payloadBytes + LONG_HEADER_BYTES) << 2) | flags, true);
  return at + LONG_HEADER_BYTES;
}

export function readWord(bytes: Buffer, at: number): number {
  return bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24);
}

export function writeWord(bytes: Buffer, at: number, word: number): void {
  bytes[at] = word;
  bytes[at + 1] = word >> 8;
  bytes[at + 2] = word >> 16;
  bytes[at + 3] = word >> 24;
}

export function hasNulls(bytes: Buffer, tuple: number): boolean {
  return (bytes[tuple + INFOMASK_OFFSET]! & HAS_NULL) !== 0;
}

export function hasExternal(bytes: Buffer, tuple: number): boolean {
  return (bytes[tuple + INFOMASK_OFFSET]! & HAS_EXTERNAL) !== 0;
}

/** Fewer than its table has, if columns were added after the tuple was stored. */
export function columnCount(bytes: Buffer, tuple: number): number {
  const at = tuple + INFOMASK2_OFFSET;
  return (bytes[at]! | (bytes[at + 1]! << 8)) & COLUMN_COUNT_MASK;
}

/** Only for a tuple that `hasNulls`, and a position below its `columnCount`. */
export function isNullAt(bytes: Buffer, tuple: number, position: number): boolean {
  return (bytes[tuple + BITMAP_OFFSET + (position >> 3)]! & (1 << (position & 7))) === 0;
}
