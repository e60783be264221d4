/**
 * COPY's text format. One pass finds a line's end and its delimiters, and the fields are ranges of
 * the chunk itself. Only a line with an escape in it is split a second time, into a copy.
 */
import type { CopyFormat } from '../../traces/binder/plan.js';
import { SqlError } from '../../traces/errors.js';
import { EscapedLineSplitter } from './escapes.js';
import { END_OF_CHUNK, Tokenizer, byteSet } from './tokenizer.js';

const LF = 0x0a;
const CR = 0x0d;
const BACKSLASH = 0x5c;
const DOT = 0x2e;
const UPPER_N = 0x4e;

export class TextTokenizer extends Tokenizer {
  private readonly escapedLines: EscapedLineSplitter;
  private readonly hasUsualNull: boolean;
  private readonly isSpecial: Uint8Array;

  constructor(format: CopyFormat, expectedFields: number) {
    super(format, expectedFields);
    this.escapedLines = new EscapedLineSplitter(format.delimiterByte);
    this.isSpecial = byteSet(format.delimiterByte, LF, CR, BACKSLASH);
    this.hasUsualNull = format.nullText === '\\N';
  }

  nextLine(): boolean {
    if (this.finished) return false;
    const { bytes, validEnd, isSpecial, delimiter, fields, lineStart } = this;
    fields.count = 0;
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
    else if (this.awaitsHeader) return this.skipHeader();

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
