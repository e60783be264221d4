/**
 * COPY's text format. One pass finds a line's end and its delimiters, and the fields are ranges of
 * the chunk itself. Only a line with an escape in it is split a second time, into a copy.
 */
import type { CopyField, CopyFormat } from '../../traces/binder/plan.js';
import { SqlError } from '../../traces/errors.js';
import { checkEncoding } from '../../traces/values/characters.js';
import type { Fields } from './fields.js';
import * as integers from './integers.js';
import { END_OF_CHUNK, Tokenizer } from './tokenizer.js';

// V8 folds a module's own constants into its code, but reloads imported ones at each use.
const { HEX_DIGIT } = integers;

const LF = 0x0a;
const CR = 0x0d;
const BACKSLASH = 0x5c;
const DOT = 0x2e;
const UPPER_N = 0x4e;
const LOWER_X = 0x78;

export class TextTokenizer extends Tokenizer {
  private readonly escapedLines: EscapedLineSplitter;
  private readonly hasUsualNull: boolean;
  /** One look-up passes over a byte that would otherwise be compared with each special one. */
  private readonly isSpecial = new Uint8Array(256);

  constructor(format: CopyFormat, expectedFields: readonly CopyField[]) {
    super(format, expectedFields);
    this.escapedLines = new EscapedLineSplitter(format.delimiterByte);
    for (const byte of [format.delimiterByte, LF, CR, BACKSLASH]) this.isSpecial[byte] = 1;
    this.hasUsualNull = format.nullText === '\\N';
  }

  protected readLine(): boolean {
    const { bytes, validEnd, isSpecial, delimiter, fields, lineStart } = this;
    let fieldStart = lineStart;
    let escaped = false;

    let at = lineStart;
    for (; at < validEnd; at++) {
      const byte = bytes[at]!;
      if (isSpecial[byte] === 0) continue;
      if (byte === delimiter) {
        this.addField(fieldStart, at);
        fieldStart = at + 1;
      } else if (byte === LF || byte === CR) {
        break;
      } else if (byte === BACKSLASH) {
        if (this.peek(at + 1) === DOT) break;
        escaped ||= at !== fieldStart || !this.isUsualNull(at);
        if (at + 1 < validEnd) at++;
      }
    }

    if (at < validEnd && bytes[at] === LF && this.ending === '\n') this.lineStart = at + 1;
    else if (!this.endLineOrData(at)) return false;
    else if (this.awaitsHeader) return true;

    if (escaped) {
      this.escapedLines.split(bytes, lineStart, at, fields);
    } else {
      fields.bytes = bytes;
      this.addField(fieldStart, at);
    }
    fields.isBlank = at === lineStart;
    return true;
  }

  /** A field of just `\N` is too common to cost its line a second pass. */
  private isUsualNull(at: number): boolean {
    const { bytes } = this;
    if (!this.hasUsualNull || at + 2 >= this.validEnd || bytes[at + 1] !== UPPER_N) return false;
    return bytes[at + 2] === this.delimiter || bytes[at + 2] === LF || bytes[at + 2] === CR;
  }

  private endLineOrData(at: number): boolean {
    if (this.peek(at) !== BACKSLASH) return this.endLine(at);
    return this.isWholeEndMarker(at) && this.finishAt(at);
  }

  /** `\.` ends the data wherever it stands in a line, but a line ending must follow it. */
  private isWholeEndMarker(marker: number): boolean {
    const after = marker + 2;
    const ending = this.ending ?? (this.peek(after) === CR ? '\r' : '\n');
    for (let i = 0; i < ending.length; i++) {
      const byte = this.peek(after + i);
      if (byte === END_OF_CHUNK) return false;
      if (byte !== ending.charCodeAt(i)) throw new SqlError('badCopyFormat');
    }
    return true;
  }
}

/** What a backslash makes of each byte that starts no number: itself, apart from six letters. */
const UNESCAPED = Uint8Array.from({ length: 256 }, (_, byte) => byte);
for (const [letter, meaning] of Object.entries({ b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 })) {
  UNESCAPED[letter.charCodeAt(0)] = meaning;
}

/** Splits lines that hold a backslash. The input stays as it is: the fields lie in a copy. */
class EscapedLineSplitter {
  private scratch = Buffer.alloc(0);

  constructor(private readonly delimiter: number) {}

  split(raw: Buffer, start: number, end: number, fields: Fields): void {
    if (this.scratch.length < end - start) this.scratch = Buffer.allocUnsafe(2 * (end - start));
    const { scratch, delimiter } = this;
    fields.bytes = scratch;
    fields.clear();

    let out = 0;
    for (let at = start; at <= end; at++) {
      const rawStart = at;
      const outStart = out;
      let rawEnd = at;
      let madeRawBytes = false;
      while (at < end && raw[at] !== delimiter) {
        let byte = raw[at++]!;
        if (byte === BACKSLASH) {
          // A backslash at the very end of the data is dropped.
          if (at === end) break;
          const isHex = raw[at] === LOWER_X && at + 1 < end && HEX_DIGIT[raw[at + 1]!]! < 16;
          if (isHex || HEX_DIGIT[raw[at]!]! < 8) {
            const radix = isHex ? 16 : 8;
            // Three bytes at most: three octal digits, or `x` and two hexadecimal ones.
            const limit = Math.min(at + 3, end);
            if (isHex) at++;
            byte = 0;
            while (at < limit && HEX_DIGIT[raw[at]!]! < radix)
              byte = byte * radix + HEX_DIGIT[raw[at++]!]!;
            byte &= 0xff;
            madeRawBytes ||= byte === 0 || byte >= 0x80;
          } else {
            byte = UNESCAPED[raw[at++]!]!;
          }
        }
        scratch[out++] = byte;
        rawEnd = at;
      }
      const marker = fields.markerIn(raw, rawStart, rawEnd);
      // The error of this field must not overtake that of a marker before it.
      if (fields.lacksDefault) return;
      if (madeRawBytes && marker === undefined) checkEncoding(scratch, outStart, out);
      fields.add(marker ?? outStart, out);
    }
  }
}
