/**
 * COPY's text format, as PostgreSQL 15 reads it.
 *
 * One pass finds a line's end and its delimiters, and the fields are ranges of the chunk itself.
 * Only a line with a backslash is split a second time, into a copy.
 *
 *   | whole lines ........ | unfinished line | bad or cut-off character ...
 *   0                  lineStart         validEnd
 *
 * Nothing is decided about a line until every byte that could matter is in the chunk, and bad
 * encoding is an error only for the line that runs into it. So where chunks end changes nothing.
 */
import { isUtf8 } from 'node:buffer';
import type { CopyFormat } from '../../traces/binder/plan.js';
import { SqlError } from '../../traces/errors.js';
import { validUtf8End } from '../../traces/values/characters.js';
import { EscapedLineSplitter } from './escapes.js';
import { Fields, NULL_FIELD, type Tokenizer } from './fields.js';

const LF = 0x0a;
const CR = 0x0d;
const BACKSLASH = 0x5c;
const DOT = 0x2e;
const MAX_CHARACTER_BYTES = 4;

/** What `peek` finds in place of a byte. */
const END_OF_INPUT = -1;
const END_OF_CHUNK = -2;

/** The first line's ending is the only one that later lines may have. */
type LineEnding = '\n' | '\r\n' | '\r';

export class TextTokenizer implements Tokenizer {
  readonly fields: Fields;
  finished = false;
  private readonly delimiter: number;
  private readonly escapedLines: EscapedLineSplitter;
  private ending: LineEnding | undefined = undefined;

  private bytes: Buffer = Buffer.alloc(0);
  private isLast = false;
  private validEnd = 0;
  private lineStart = 0;

  constructor(format: CopyFormat, expectedFields: number) {
    this.fields = new Fields(expectedFields, format);
    this.delimiter = format.delimiterByte;
    this.escapedLines = new EscapedLineSplitter(format.delimiterByte);
  }

  get unusedBytes(): number {
    return this.bytes.length - this.lineStart;
  }

  begin(bytes: Buffer, isLast: boolean): void {
    this.bytes = bytes;
    this.isLast = isLast;
    this.lineStart = 0;
    const allValid = isUtf8(bytes) && !bytes.includes(0);
    this.validEnd = allValid ? bytes.length : validUtf8End(bytes, 0, bytes.length);
  }

  nextLine(): boolean {
    if (this.finished) return false;
    const { bytes, validEnd, delimiter, fields, lineStart } = this;
    fields.count = 0;
    let fieldStart = lineStart;
    let escaped = false;

    let at = lineStart;
    for (; at < validEnd; at++) {
      const byte = bytes[at]!;
      if (byte === delimiter) {
        this.addField(fieldStart, at);
        fieldStart = at + 1;
      } else if (byte === LF || byte === CR) {
        break;
      } else if (byte === BACKSLASH) {
        if (this.peek(at + 1) === DOT) break;
        escaped = true;
        if (at + 1 < validEnd) at++;
      }
    }

    if (at < validEnd && bytes[at] === LF && this.ending === '\n') this.lineStart = at + 1;
    else if (!this.endLine(at)) return false;

    if (escaped) {
      this.escapedLines.split(bytes, lineStart, at, fields);
    } else {
      fields.bytes = bytes;
      this.addField(fieldStart, at);
    }
    return true;
  }

  private addField(start: number, end: number): void {
    this.fields.add(this.fields.spellsNull(this.bytes, start, end) ? NULL_FIELD : start, end);
  }

  /** Passes whatever stopped the scan at `at`, and says whether a line ends there. */
  private endLine(at: number): boolean {
    const byte = this.peek(at);
    if (byte === END_OF_CHUNK) return false;
    if (byte === END_OF_INPUT || byte === BACKSLASH) {
      this.finished = byte === END_OF_INPUT || this.isWholeEndMarker(at);
      // Text before the end is a last line, even without a line ending.
      return this.finished && at > this.lineStart;
    }

    let ending: LineEnding = byte === LF ? '\n' : '\r';
    if (byte === CR && (this.ending === undefined || this.ending === '\r\n')) {
      const following = this.peek(at + 1);
      if (following === END_OF_CHUNK) return false;
      if (following === LF) ending = '\r\n';
    }
    this.ending ??= ending;
    if (ending !== this.ending) throw new SqlError('badCopyFormat');
    this.lineStart = at + ending.length;
    return true;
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

  private peek(at: number): number {
    const { bytes, validEnd, isLast } = this;
    if (at < validEnd) return bytes[at]!;
    const doubtfulBytes = bytes.length - validEnd;
    if (!isLast && doubtfulBytes < MAX_CHARACTER_BYTES) return END_OF_CHUNK;
    if (doubtfulBytes > 0) throw new SqlError('badEncoding');
    return END_OF_INPUT;
  }
}
