import { VARIABLE } from '../../traces/values/data-type.js';
import { copyBytes, memoryOf } from '../wal/bytes.js';
import { type Attribute, isVarlena } from './attribute.js';
import * as format from './format.js';
import * as lines from './line.js';
import type { Arena, TupleRun } from './run.js';
import { AS_VALUE, type Slots } from './slots.js';
import { COMPRESSED_BIT, type InlineValue, inlineValue, plainPayload } from './varlena.js';

// V8 folds a module's own constants into its code, but reloads imported ones at each use.
const { INFOMASK2_OFFSET, HOFF_OFFSET, BITMAP_OFFSET, HAS_NULL, HAS_VARWIDTH } = format;
const { PLAIN_HEADER_BYTES, pad, shortHeader, writeLongHeader } = format;
const { setLine } = lines;
const VARLENA = VARIABLE;
const NO_RANGE = AS_VALUE;

/**
 * Turns rows into heap tuples of any size, which stand alone: a value that is out of line is fetched
 * and put in line. One that is compressed stays so, unless its new column is STORAGE PLAIN.
 */
export class TupleBuilder {
  private readonly bitmapHeaderBytes: number;
  private readonly fixedRoomBytes: number;
  /** The width of each column that is stored as an integer, and 0 for the others. */
  private readonly widths: Int32Array;
  private readonly varlenas: Int32Array;
  /** The bytes of the last row's stored columns. */
  private source = memoryOf(Buffer.alloc(0));
  /** The current row's payload size at each varlena. */
  private readonly payloads: Int32Array;
  /** The current row's toasted columns, as they go in line. */
  private readonly inlined: InlineValue[] = [];

  constructor(readonly attributes: readonly Attribute[]) {
    this.bitmapHeaderBytes = format.bitmapHeaderBytes(attributes.length);
    this.fixedRoomBytes = format.fixedRoomBytes(attributes);
    this.widths = Int32Array.from(attributes, ({ type }) =>
      type.storedAsInteger ? type.widthBytes : 0,
    );
    this.varlenas = Int32Array.from(attributes.flatMap((each, i) => (isVarlena(each) ? i : [])));
    this.payloads = new Int32Array(attributes.length);
  }

  append(row: Slots, run: TupleRun): void {
    const { widths, varlenas, payloads } = this;
    const { values, starts, ends } = row;
    const columns = widths.length;
    if (row.bytes !== this.source.bytes) this.source = memoryOf(row.bytes);
    const source = this.source.view;

    let infomask = 0;
    let roomBytes = this.fixedRoomBytes;
    for (let i = 0; i < columns; i++) if (values[i] === null) infomask = HAS_NULL;
    for (let each = 0; each < varlenas.length; each++) {
      const i = varlenas[each]!;
      if (values[i] === null) continue;
      infomask |= HAS_VARWIDTH;
      payloads[i] = starts[i]! >= 0 ? ends[i]! - starts[i]! : this.measure(row, i);
      roomBytes += payloads[i];
    }
    const { arena } = run;
    arena.reserve(roomBytes);

    const { view, usedBytes: tuple } = arena;
    setLine(view, tuple, row.line);
    view.setInt32(tuple + INFOMASK2_OFFSET, columns | (infomask << 16), true);
    // The high byte clears the one byte of padding that stands in for an absent bitmap.
    view.setUint16(tuple + HOFF_OFFSET, PLAIN_HEADER_BYTES, true);
    let at = tuple + PLAIN_HEADER_BYTES;
    if ((infomask & HAS_NULL) !== 0) at = this.writeBitmap(row, arena.bytes, tuple);

    for (let i = 0; i < columns; i++) {
      const value = values[i];
      if (value === null) continue;
      const start = starts[i]!;
      // The commonest columns are one or two words.
      if (widths[i] === 4) {
        at = pad(view, at, 4);
        view.setInt32(at, start >= 0 ? source.getInt32(start, true) : Number(value), true);
        at += 4;
      } else if (widths[i] === 8 && start >= 0) {
        at = pad(view, at, 8);
        view.setInt32(at, source.getInt32(start, true), true);
        view.setInt32(at + 4, source.getInt32(start + 4, true), true);
        at += 8;
      } else {
        at =
          start < NO_RANGE ? this.writeInlined(i, arena, at) : this.writeOther(row, i, arena, at);
      }
    }
    run.seal(at - tuple);
  }

  private writeOther(row: Slots, position: number, arena: Arena, from: number): number {
    const { type, widthBytes, alignBytes, shortPayloadBytes } = this.attributes[position]!;
    const payload = this.payloads[position]!;
    let at = from;
    if (widthBytes !== VARLENA) at = pad(arena.view, at, alignBytes);
    else if (payload <= shortPayloadBytes) arena.bytes[at++] = shortHeader(payload);
    else at = writeLongHeader(arena.view, at, payload, 0);

    const start = row.starts[position]!;
    if (start === NO_RANGE) return type.write(row.values[position]!, arena, at);
    const length = row.ends[position]! - start;
    copyBytes(this.source.view, start, arena.view, at, length);
    // Only a name can fall short of its width.
    return length < widthBytes ? clear(arena, at + length, at + widthBytes) : at + length;
  }

  /** The payload size of a varlena that is not a plain range of the row's bytes. */
  private measure(row: Slots, position: number): number {
    const { type, storage } = this.attributes[position]!;
    const start = row.starts[position]!;
    if (start === NO_RANGE) return type.storedBytes(row.values[position]!);
    const value =
      storage === 'plain'
        ? { payload: plainPayload(row.bytes, ~start, row.toast), isCompressed: false }
        : inlineValue(row.bytes, ~start, row.toast);
    this.inlined[position] = value;
    return value.payload.length;
  }

  private writeInlined(position: number, arena: Arena, start: number): number {
    const { payload, isCompressed } = this.inlined[position]!;
    let at = start;
    if (isCompressed || payload.length > this.attributes[position]!.shortPayloadBytes) {
      at = writeLongHeader(arena.view, at, payload.length, isCompressed ? COMPRESSED_BIT : 0);
    } else {
      arena.bytes[at++] = shortHeader(payload.length);
    }
    return at + payload.copy(arena.bytes, at);
  }

  /** Returns where the data starts. */
  private writeBitmap(row: Slots, bytes: Buffer, tuple: number): number {
    const bitmap = tuple + BITMAP_OFFSET;
    const data = tuple + this.bitmapHeaderBytes;
    bytes[tuple + HOFF_OFFSET] = this.bitmapHeaderBytes;
    for (let at = bitmap; at < data; at++) bytes[at] = 0;
    for (let i = 0; i < this.attributes.length; i++) {
      if (row.values[i] !== null) bytes[bitmap + (i >> 3)]! |= 1 << (i & 7);
    }
    return data;
  }
}

/** An arena keeps slack after what is reserved, so the last word may overshoot. */
function clear({ view }: Arena, start: number, end: number): number {
  for (let at = start; at < end; at += 4) view.setInt32(at, 0);
  return end;
}
