/**
 * What COPY's two formats share: chunks, encoding and line endings, as PostgreSQL 15 reads them.
 *
 *   | whole lines ........ | unfinished line | bad or cut-off character ...
 *   0                  lineStart         validEnd
 *
 * Nothing is decided about a line until every byte that could matter is in the chunk, and bad
 * encoding is an error only for the line that runs into it. So where chunks end changes nothing.
 * A whole line is never scanned again, so its fields may be converted where they lie.
 */
import { isUtf8 } from 'node:buffer';
import type { CopyField, CopyFormat } from '../../traces/binder/plan.js';
import { SqlError } from '../../traces/errors.js';
import { validUtf8End } from '../../traces/values/characters.js';
import type { TupleRun } from '../tuple/run.js';
import { Fields } from './fields.js';
import type { PlainLines } from './plain-lines.js';

const LF = 0x0a;
const CR = 0x0d;
const MAX_CHARACTER_BYTES = 4;

/** What `peek` finds in place of a byte. */
const END_OF_INPUT = -1;
export const END_OF_CHUNK = -2;

/** The first line's ending is the only one that later lines may have. */
export type LineEnding = '\n' | '\r\n' | '\r';

/** Cuts the lines of one format into fields. It does no I/O. */
export abstract class Tokenizer {
  readonly fields: Fields;
  /** Set once the data has ended, which may be before the input does. */
  finished = false;
  ending: LineEnding | undefined = undefined;
  /** The number of the line that was last read, or at which reading has failed. A header counts. */
  line = 0;
  protected readonly delimiter: number;
  /** Unless it must match, a header is read but never split, so nothing in its fields can be wrong. */
  protected awaitsHeader: boolean;

  protected bytes: Buffer = Buffer.alloc(0);
  protected validEnd = 0;
  protected lineStart = 0;
  private isLast = false;
  private wholeLinesEnd = 0;

  constructor(format: CopyFormat, expectedFields: readonly CopyField[]) {
    this.fields = new Fields(expectedFields, format);
    this.delimiter = format.delimiterByte;
    this.awaitsHeader = format.header && !format.headerMatch;
  }

  /** The bytes at the chunk's end that no whole line has used. */
  get unusedBytes(): number {
    return this.bytes.length - this.lineStart;
  }

  /** Forgets the data so far, and goes on in the middle of data whose lines end like this. */
  restart(ending: LineEnding): void {
    this.finished = false;
    this.ending = ending;
    this.line = 0;
    this.lineStart = this.bytes.length;
  }

  /** The chunk must begin where a line does. */
  begin(bytes: Buffer, isLast: boolean): void {
    this.bytes = bytes;
    this.isLast = isLast;
    this.lineStart = 0;
    this.validEnd = validEndOf(bytes);
    this.wholeLinesEnd = bytes.subarray(0, this.validEnd).lastIndexOf(LF) + 1;
  }

  /** Passes over the lines that `plain` can take. The first line, which shows how all end, is never one. */
  givePlainLines(plain: PlainLines, run: TupleRun, runBytes: number): void {
    const { bytes, lineStart: start, wholeLinesEnd: end, ending } = this;
    if (this.finished || ending === undefined || ending === '\r') return;
    const before = run.count;
    const lines = { bytes, start, end, firstLine: this.line + 1, endsInCrLf: ending === '\r\n' };
    this.lineStart = plain.append(lines, run, runBytes);
    this.line += run.count - before;
  }

  /** Puts the next line in `fields`. False if the chunk holds no further whole line. */
  nextLine(): boolean {
    const linesBefore = this.line++;
    this.fields.clear();
    if (this.finished || !this.readLine()) {
      // An unfinished line is counted again when it is scanned again.
      this.line = linesBefore;
      return false;
    }
    if (!this.awaitsHeader) return true;
    this.awaitsHeader = false;
    return this.nextLine();
  }

  protected abstract readLine(): boolean;

  /** Adds a field that is just as it is written. */
  protected addField(start: number, end: number): void {
    this.fields.add(this.fields.markerIn(this.bytes, start, end) ?? start, end);
  }

  /** Passes the line ending or the end of input at `at`, and says whether a line ends there. */
  protected endLine(at: number): boolean {
    const byte = this.peek(at);
    if (byte === END_OF_CHUNK) return false;
    if (byte === END_OF_INPUT) return this.finishAt(at);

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

  /** Text before the end of the data is a last line, even without a line ending. */
  protected finishAt(at: number): boolean {
    this.finished = true;
    return at > this.lineStart;
  }

  protected peek(at: number): number {
    const { bytes, validEnd, isLast } = this;
    if (at < validEnd) return bytes[at]!;
    const doubtfulBytes = bytes.length - validEnd;
    if (!isLast && doubtfulBytes < MAX_CHARACTER_BYTES) return END_OF_CHUNK;
    if (doubtfulBytes > 0) throw new SqlError('badEncoding');
    return END_OF_INPUT;
  }
}

/** The native check is far faster, and a character that the chunk cuts off must not defeat it. */
function validEndOf(bytes: Buffer): number {
  let lastCharacter = Math.max(0, bytes.length - 1);
  while (lastCharacter > 0 && (bytes[lastCharacter]! & 0xc0) === 0x80) lastCharacter--;
  const head = bytes.subarray(0, lastCharacter);
  const isHeadValid = isUtf8(head) && !head.includes(0);
  return validUtf8End(bytes, isHeadValid ? lastCharacter : 0, bytes.length);
}
