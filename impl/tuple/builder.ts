import { VARIABLE } from '../../traces/values/type.js';
import type { Attribute } from './attribute.js';
import { payloadBytes, writeDatum } from './datum.js';
import * as format from './format.js';
import type { Arena, TupleRun } from './run.js';
import { AS_VALUE, type Slots } from './slots.js';
import { COMPRESSED_BIT, type InlineValue, inlineValue, plainPayload } from './varlena.js';

// V8 folds a module's own constants into its code, but reloads imported ones at each use.
const { INFOMASK2_OFFSET, HOFF_OFFSET, BITMAP_OFFSET, HAS_NULL, HAS_VARWIDTH } = format;
const { LONG_HEADER_BYTES, TUPLE_ALIGN_BYTES, alignUp } = format;
const VARLENA = VARIABLE;
const NO_RANGE = AS_VALUE;

/** Below this, a loop beats the fixed cost of a call into the runtime. */
const LOOP_COPY_BYTES = 64;

const PLAIN_HEADER_BYTES = alignUp(BITMAP_OFFSET, TUPLE_ALIGN_BYTES);

/**
 * Turns rows into heap tuples of any size, which stand alone: a value that is out of line is fetched
 * and put in line. One that is compressed stays so, unless its new column is STORAGE PLAIN.
 */
export class TupleBuilder {
  private readonly bitmapHeaderBytes: number;
  /** The most that a tuple takes, apart from the payloads of its varlenas. */
  private readonly fixedRoomBytes: number;
  /** The current row's payload size at each varlena. */
  private readonly payloads: Int32Array;
  /** The current row's toasted columns, as they go in line. */
  private readonly inlined: InlineValue[] = [];

  constructor(private readonly attributes: readonly Attribute[]) {
    const bitmapBytes = Math.ceil(attributes.length / 8);
    this.bitmapHeaderBytes = alignUp(BITMAP_OFFSET + bitmapBytes, TUPLE_ALIGN_BYTES);
    this.fixedRoomBytes = attributes.reduce(
      (room, { widthBytes, alignBytes }) =>
        room + alignBytes + (widthBytes === VARLENA ? LONG_HEADER_BYTES : widthBytes),
      this.bitmapHeaderBytes,
    );
    this.payloads = new Int32Array(attributes.length);
  }

  append(row: Slots, run: TupleRun): void {
    const { attributes, payloads } = this;
    const { values, storedTypes, starts, ends } = row;

    let infomask = 0;
    let roomBytes = this.fixedRoomBytes;
    for (let i = 0; i < attributes.length; i++) {
      const value = values[i];
      if (value === null) {
        infomask |= HAS_NULL;
      } else if (attributes[i]!.widthBytes === VARLENA) {
        infomask |= HAS_VARWIDTH;
        const isRange = storedTypes[i] !== undefined && starts[i]! >= 0;
        const size = isRange ? ends[i]! - starts[i]! : this.measure(row, i);
        payloads[i] = size;
        roomBytes += size;
      }
    }
    const { arena } = run;
    arena.reserve(roomBytes);

    const { bytes, view, usedBytes: tuple } = arena;
    view.setInt32(tuple + INFOMASK2_OFFSET, attributes.length | (infomask << 16), true);
    // The high byte clears the one byte of padding that stands in for an absent bitmap.
    view.setUint16(tuple + HOFF_OFFSET, PLAIN_HEADER_BYTES, true);
    let at = tuple + PLAIN_HEADER_BYTES;
    if ((infomask & HAS_NULL) !== 0) at = this.writeBitmap(row, bytes, tuple);

    for (let i = 0; i < attributes.length; i++) {
      const value = values[i];
      if (value === null) continue;
      const { type, widthBytes, alignBytes, shortPayloadBytes } = attributes[i]!;
      const start = storedTypes[i] === undefined ? NO_RANGE : starts[i]!;
      if (start < NO_RANGE) {
        at = this.writeInlined(i, arena, at);
        continue;
      }
      if (widthBytes !== VARLENA) at = pad(bytes, at, alignBytes);
      else if (payloads[i]! <= shortPayloadBytes) bytes[at++] = shortHeader(payloads[i]!);
      else at = writeLongHeader(arena, at, payloads[i]!, 0);
      if (start === NO_RANGE) {
        at = writeDatum(type, value!, arena, at);
      } else {
        const fixedEnd = at + widthBytes;
        at = copyRange(row.bytes, start, ends[i]!, bytes, at);
        // Only a name can fall short of its width.
        if (at < fixedEnd) at = clear(arena, at, fixedEnd);
      }
    }
    run.seal(at - tuple);
  }

  /** The payload size of a varlena that is not a plain range of the row's bytes. */
  private measure(row: Slots, position: number): number {
    const { type, storage } = this.attributes[position]!;
    const start = row.starts[position]!;
    if (row.storedTypes[position] === undefined || start === NO_RANGE) {
      return payloadBytes(type, row.values[position]!);
    }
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
      at = writeLongHeader(arena, at, payload.length, isCompressed ? COMPRESSED_BIT : 0);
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

function shortHeader(payload: number): number {
  return ((payload + 1) << 1) | 1;
}

/** Returns where the payload starts. */
function writeLongHeader(arena: Arena, start: number, payload: number, flags: number): number {
  const at = pad(arena.bytes, start, LONG_HEADER_BYTES);
  arena.view.setInt32(at, ((payload + LONG_HEADER_BYTES) << 2) | flags, true);
  return at + LONG_HEADER_BYTES;
}

/** An arena keeps slack after what is reserved, so the last word may overshoot. */
function clear({ view }: Arena, start: number, end: number): number {
  for (let at = start; at < end; at += 4) view.setInt32(at, 0);
  return end;
}

/** Padding must be zero: that is how a reader tells it from a 1-byte varlena header. */
function pad(bytes: Buffer, start: number, alignBytes: number): number {
  let at = start;
  while ((at & (alignBytes - 1)) !== 0) bytes[at++] = 0;
  return at;
}

function copyRange(input: Buffer, start: number, end: number, output: Buffer, to: number): number {
  if (end - start > LOOP_COPY_BYTES) return to + input.copy(output, to, start, end);
  let at = to;
  for (let from = start; from < end; from++) output[at++] = input[from]!;
  return at;
}
