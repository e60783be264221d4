/**
 * Most lines of most files are plain: the right number of fields, each NULL or in its type's usual
 * spelling. These go from the chunk into their tuples in one pass, in which the column's type says what
 * to expect next:
 *
 *   42|some text|\N|2018-04-26   -->   | header, null bitmap | 42 | 9 some text | 6690 |
 *
 * At anything else it gives the line up, untouched, to the tokenizer. So it never raises an error, and
 * need not know what an escape, a stray quote or an end marker means.
 */
import type { CopyFormat } from '../../traces/binder/plan.js';
import { MAX_NAME_BYTES } from '../../traces/values/characters.js';
import type { SqlType, TypeName } from '../../traces/values/type.js';
import type { Attribute } from '../tuple/attribute.js';
import * as format from '../tuple/format.js';
import * as lines from '../tuple/line.js';
import type { Arena, TupleRun } from '../tuple/run.js';
import { storeFixed } from './convert.js';
import { SAFE_DIGITS } from './integers.js';

// V8 folds a module's own constants into its code, but reloads imported ones at each use.
const { BITMAP_OFFSET, HAS_NULL, HAS_VARWIDTH, HOFF_OFFSET, INFOMASK2_OFFSET } = format;
const { LONG_HEADER_BYTES, PLAIN_HEADER_BYTES, pad, shortHeader, writeLongHeader } = format;
const { setLine } = lines;

const LF = 0x0a;
const CR = 0x0d;
const MINUS = 0x2d;
const ZERO = 0x30;
const BACKSLASH = 0x5c;

/** In place of a position in the chunk. */
const NOT_PLAIN = -1;

interface Spelling {
  /** For text: the most bytes that need no cutting, unless the column says fewer. */
  readonly maxBytes?: number;
  /** No usual spelling is shorter. */
  readonly minBytes?: number;
}

const ANY_LENGTH = 2 ** 29;

const SPELLINGS: Partial<Record<TypeName, Spelling>> = {
  int2: {},
  int4: {},
  int8: {},
  text: { maxBytes: ANY_LENGTH },
  varchar: { maxBytes: ANY_LENGTH },
  name: { maxBytes: MAX_NAME_BYTES },
  bool: {},
  date: { minBytes: 'YYYY-MM-DD'.length },
  timestamp: { minBytes: 'YYYY-MM-DD hh:mm:ss'.length },
};

/** What those spellings are made of. A delimiter or a quote among these could stand within one. */
const IN_SPELLINGS = /[-\d.: a-z\\\r\n]/i;

type Column = Required<Spelling> &
  Pick<Attribute, 'widthBytes' | 'alignBytes' | 'shortPayloadBytes'> & {
    readonly type: TypeName;
    /** Its `SAFE_DIGITS`, or 0 if it is no integer. */
    readonly digits: number;
  };

export function hasPlainLines(copy: CopyFormat, types: readonly SqlType[]): boolean {
  const { csv, nullText, delimiterByte } = copy;
  const marks = Buffer.from([delimiterByte, ...(csv ? [csv.quoteByte] : [])]).toString('latin1');
  return (
    types.length > 0 &&
    types.every(({ name }) => name in SPELLINGS) &&
    (copy.default ?? copy.forceNull ?? copy.forceNotNull) === undefined &&
    csv?.escapeByte === csv?.quoteByte &&
    !IN_SPELLINGS.test(marks) &&
    (nullText === '\\N' || !nullText.includes('\\'))
  );
}

export class PlainLines {
  private readonly columns: readonly Column[];
  private readonly delimiter: number;
  private readonly quote: number;
  private readonly nullBytes: Buffer;
  /** By byte: whether a field's plain text ends there, and whether the NULL marker may start there. */
  private readonly stops = new Uint8Array(256);
  private readonly startsNull = new Uint8Array(256);
  private readonly bitmapHeaderBytes: number;
  private readonly fixedRoomBytes: number;
  /** Where the tuple at hand ends so far. */
  private out = 0;

  /** The COPY `hasPlainLines`, and its fields are the columns of `attributes`, in their order. */
  constructor(copy: CopyFormat, types: readonly SqlType[], attributes: readonly Attribute[]) {
    this.columns = types.map(({ name, length = ANY_LENGTH }, at) => {
      const digits = SAFE_DIGITS[name] ?? 0;
      const { maxBytes = 0, minBytes = 0 } = SPELLINGS[name]!;
      const { widthBytes, alignBytes, shortPayloadBytes } = attributes[at]!;
      const spelling = { digits, maxBytes: Math.min(maxBytes, length), minBytes };
      return { type: name, widthBytes, alignBytes, shortPayloadBytes, ...spelling };
    });
    this.delimiter = copy.delimiterByte;
    this.quote = copy.csv?.quoteByte ?? -1;
    this.nullBytes = Buffer.from(copy.nullText);
    const ends = [this.delimiter, LF, CR];
    for (const byte of [...ends, BACKSLASH, copy.csv?.quoteByte ?? LF]) this.stops[byte] = 1;
    for (const byte of copy.nullText ? this.nullBytes.subarray(0, 1) : ends)
      this.startsNull[byte] = 1;
    this.bitmapHeaderBytes = format.bitmapHeaderBytes(attributes.length);
    this.fixedRoomBytes = format.fixedRoomBytes(attributes);
  }

  /**
   * Adds a tuple for each plain line from `start` on, while the run is under `runBytes`. A line feed
   * comes just before `end`. Returns the start of the first line that it has left.
   */
  append(
    { bytes, start, end, firstLine, endsInCrLf }: WholeLines,
    run: TupleRun,
    runBytes: number,
  ): number {
    const { arena } = run;
    let lineStart = start;
    for (let line = firstLine; lineStart < end && arena.usedBytes < runBytes; line++) {
      arena.reserve(this.fixedRoomBytes + end - lineStart);
      let at = this.storeFields(bytes, lineStart, end, arena);
      if (at === NOT_PLAIN || (endsInCrLf && bytes[at++] !== CR) || bytes[at] !== LF) break;
      setLine(arena.view, arena.usedBytes, line);
      run.seal(this.out - arena.usedBytes);
      lineStart = at + 1;
    }
    return lineStart;
  }

  /** This and each other `store…` returns where its input ends. */
  private storeFields(bytes: Buffer, start: number, end: number, arena: Arena): number {
    const { columns, startsNull } = this;
    const { view, usedBytes: tuple } = arena;
    // The high byte clears the one byte of padding that stands in for an absent bitmap.
    view.setUint16(tuple + HOFF_OFFSET, PLAIN_HEADER_BYTES, true);
    this.out = tuple + PLAIN_HEADER_BYTES;
    let infomask = 0;
    let at = start;
    for (let i = 0; i < columns.length; i++) {
      if (i > 0 && bytes[at++] !== this.delimiter) return NOT_PLAIN;
      const column = columns[i]!;
      if (startsNull[bytes[at]!] === 1 && this.isNull(bytes, at)) {
        if ((infomask & HAS_NULL) === 0) this.addBitmap(arena);
        infomask |= HAS_NULL;
        arena.bytes[tuple + BITMAP_OFFSET + (i >> 3)]! &= ~(1 << (i & 7));
        at += this.nullBytes.length;
      } else if (column.digits > 0) {
        at = this.storeInteger(column, bytes, at, end, arena);
      } else if (column.maxBytes > 0) {
        if (column.type !== 'name') infomask |= HAS_VARWIDTH;
        at = this.storeText(column, bytes, at, arena);
      } else {
        at = this.storeOther(column, bytes, at, end, arena);
      }
      if (at === NOT_PLAIN) return NOT_PLAIN;
    }
    view.setInt32(tuple + INFOMASK2_OFFSET, columns.length | (infomask << 16), true);
    return at;
  }

  private isNull(bytes: Buffer, at: number): boolean {
    const { nullBytes } = this;
    for (let i = 0; i < nullBytes.length; i++) if (bytes[at + i] !== nullBytes[i]) return false;
    return this.stops[bytes[at + nullBytes.length]!] === 1;
  }

  /** One in which every column is present. The data so far moves by whole words, so it stays aligned. */
  private addBitmap({ bytes, usedBytes: tuple }: Arena): void {
    const data = tuple + this.bitmapHeaderBytes;
    const shift = this.bitmapHeaderBytes - PLAIN_HEADER_BYTES;
    if (shift > 0) bytes.copyWithin(data, data - shift, this.out);
    this.out += shift;
    bytes[tuple + HOFF_OFFSET] = this.bitmapHeaderBytes;
    for (let at = tuple + BITMAP_OFFSET, left = this.columns.length; at < data; at++, left -= 8) {
      bytes[at] = left >= 8 ? 0xff : left > 0 ? (1 << left) - 1 : 0;
    }
  }

  private storeInteger(
    column: Column,
    bytes: Buffer,
    start: number,
    end: number,
    arena: Arena,
  ): number {
    const first = bytes[start] === MINUS ? start + 1 : start;
    let value = 0;
    let at = first;
    for (let digit; (digit = bytes[at]! - ZERO) >>> 0 <= 9; at++) {
      value = (Math.imul(value, 10) + digit) | 0;
    }
    if (at === first) return NOT_PLAIN;
    if (at - first > column.digits) return this.storeOther(column, bytes, start, end, arena);
    if (first > start) value = -value | 0;
    const { view } = arena;
    const out = pad(view, this.out, column.alignBytes);
    // What goes past a narrow column is in the arena's slack, or is written over.
    view.setInt32(out, value, true);
    view.setInt32(out + 4, value >> 31, true);
    this.out = out + column.widthBytes;
    return at;
  }

  /** `storeFixed` looks at every byte, so those that a usual spelling is sure to have need no scan. */
  private storeOther(
    { type, minBytes, widthBytes, alignBytes }: Column,
    bytes: Buffer,
    start: number,
    end: number,
    arena: Arena,
  ): number {
    let at = start + minBytes;
    if (at >= end) return NOT_PLAIN;
    while (this.stops[bytes[at]!] === 0) at++;
    const out = pad(arena.view, this.out, alignBytes);
    this.out = out + widthBytes;
    return storeFixed(type, bytes, start, at, arena.bytes, out) ? at : NOT_PLAIN;
  }

  /** The payload is copied to where a short one belongs, and moved if it turns out to be long. */
  private storeText(column: Column, bytes: Buffer, start: number, arena: Arena): number {
    const { stops, quote } = this;
    const output = arena.bytes;
    const header = this.out;
    const payload = column.type === 'name' ? header : header + 1;
    let out = payload;
    let at = start;
    if (bytes[at] === quote) {
      for (let byte; (byte = bytes[++at]!) !== quote || bytes[++at] === quote;) {
        if (byte === LF || byte === CR) return NOT_PLAIN;
        output[out++] = byte;
      }
    } else {
      for (let byte; stops[(byte = bytes[at]!)] === 0; at++) output[out++] = byte;
    }

    const length = out - payload;
    if (length > column.maxBytes) return NOT_PLAIN;
    if (column.type === 'name') {
      while (out < payload + column.widthBytes) output[out++] = 0;
    } else if (length <= column.shortPayloadBytes) {
      output[header] = shortHeader(length);
    } else {
      const moved = format.alignUp(header, LONG_HEADER_BYTES) + LONG_HEADER_BYTES;
      output.copyWithin(moved, payload, out);
      out = writeLongHeader(arena.view, header, length, 0) + length;
    }
    this.out = out;
    return at;
  }
}

/** The part of a chunk from a line's start to the last line feed that bad encoding leaves. */
export interface WholeLines {
  readonly bytes: Buffer;
  readonly start: number;
  readonly end: number;
  /** The number of the line at `start`. */
  readonly firstLine: number;
  readonly endsInCrLf: boolean;
}
