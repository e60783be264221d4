import { VARIABLE } from '../../traces/values/type.js';
import type { Attribute } from './attribute.js';
import { payloadBytes, writeDatum } from './datum.js';
import * as format from './format.js';
import type { TupleRun } from './run.js';
import type { Slots } from './slots.js';

// V8 folds a module's own constants into its code, but reloads imported ones at each use.
const { INFOMASK2_OFFSET, HOFF_OFFSET, BITMAP_OFFSET, HAS_NULL, HAS_VARWIDTH } = format;
const { LONG_HEADER_BYTES, MAX_SHORT_PAYLOAD_BYTES, TUPLE_ALIGN_BYTES, alignUp } = format;
const VARLENA = VARIABLE;

/** Below this, a loop beats the fixed cost of a call into the runtime. */
const LOOP_COPY_BYTES = 64;

const PLAIN_HEADER_BYTES = alignUp(BITMAP_OFFSET, TUPLE_ALIGN_BYTES);

/** Turns rows into heap tuples. */
export class TupleBuilder {
  private readonly bitmapHeaderBytes: number;
  /** The most that a tuple takes, apart from the payloads of its varlenas. */
  private readonly fixedRoomBytes: number;
  /** The current row's payload size at each varlena. */
  private readonly payloads: Int32Array;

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
        const size = storedTypes[i] === undefined ? payloadBytes(value!) : ends[i]! - starts[i]!;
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
      const { type, widthBytes, alignBytes } = attributes[i]!;
      if (widthBytes !== VARLENA) {
        at = pad(bytes, at, alignBytes);
      } else if (payloads[i]! <= MAX_SHORT_PAYLOAD_BYTES) {
        bytes[at++] = ((payloads[i]! + 1) << 1) | 1;
      } else {
        at = pad(bytes, at, alignBytes);
        view.setInt32(at, (payloads[i]! + LONG_HEADER_BYTES) << 2, true);
        at += LONG_HEADER_BYTES;
      }
      at =
        storedTypes[i] === undefined
          ? writeDatum(type, value!, arena, at)
          : copyRange(row.bytes, starts[i]!, ends[i]!, bytes, at);
    }
    run.seal(at - tuple);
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
