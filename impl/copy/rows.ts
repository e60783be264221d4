import type { CopyField, CopyFormat } from '../../traces/binder/plan.js';
import { SqlError, Unsupported } from '../../traces/errors.js';
import { type Evaluator, compile } from '../../traces/expressions/compile.js';
import type { Environment } from '../../traces/expressions/scalar.js';
import { limitField } from '../../traces/limits.js';
import { type SqlType, dataTypeOf, parseDatum } from '../../traces/values/type.js';
import type { RowSource } from '../query/source.js';
import type { Attribute } from '../tuple/attribute.js';
import { blamed } from '../tuple/line.js';
import type { TupleRun } from '../tuple/run.js';
import { Slots, UNDECODED } from '../tuple/slots.js';
import type { ChunkSupply } from './chunks.js';
import { UNUSUAL, convertField } from './convert.js';
import * as integers from './integers.js';
import { CsvTokenizer } from './csv.js';
import * as markers from './fields.js';
import { PlainLines, hasPlainLines } from './plain-lines.js';
import { TextTokenizer } from './text.js';
import type { Tokenizer } from './tokenizer.js';

// V8 folds a module's own constants into its code, but reloads imported ones at each use.
const { DEFAULT_FIELD, NULL_FIELD } = markers;
const { NOT_PLAIN, SAFE_DIGITS, plainInteger } = integers;

/** Far below either limit. The lines of a shorter chunk need no measuring. */
const LONG_CHUNK_BYTES = 2 ** 24;
/** A line is read whole before its fields are, so a huge field is refused for its line. */
const MAX_LINE_BYTES = 2 ** 28;

/** In place of a number of digits: text is stored just as it is written. */
const VERBATIM = -1;

/** Takes the error of a field that its type rejects. If it returns, the field's row is skipped. */
export type OnRejected = (error: SqlError) => void;

export interface CopyLayout {
  readonly format: CopyFormat;
  readonly fields: readonly CopyField[];
}

/** The lines of a COPY as rows of its fields' types. An error of format is always thrown. */
export class CopyRows implements RowSource {
  readonly row: Slots;
  readonly tokenizer: Tokenizer;
  private readonly types: readonly SqlType[];
  private readonly safeDigits: readonly number[];
  private readonly defaults: readonly (Evaluator | undefined)[];
  private readonly forces: boolean;
  private mustMatchHeader: boolean;
  private readonly format: CopyFormat;
  private readonly mayBePlain: boolean;
  private plainLines: PlainLines | undefined = undefined;

  /** Defaults are evaluated in `environment`. */
  constructor(
    private readonly chunks: ChunkSupply,
    { format, fields }: CopyLayout,
    private readonly environment: Environment,
    private readonly onRejected: OnRejected,
  ) {
    this.tokenizer = format.csv
      ? new CsvTokenizer(format, format.csv, fields)
      : new TextTokenizer(format, fields);
    const types = (this.types = fields.map(({ type }) => type));
    this.defaults = fields.map((field) => field.default && compile(field.default));
    this.forces = (format.forceNull ?? format.forceNotNull) !== undefined;
    this.mustMatchHeader = format.header && format.headerMatch === true;
    this.format = format;
    this.mayBePlain = hasPlainLines(format, types);
    this.row = new Slots(types.map(dataTypeOf));
    this.safeDigits = types.map(({ name }) =>
      name === 'text' ? VERBATIM : (SAFE_DIGITS[name] ?? 0),
    );
  }

  refill(): boolean {
    if (this.tokenizer.finished) return false;
    checkLine(this.tokenizer.unusedBytes);
    const chunk = this.chunks.read(this.tokenizer.unusedBytes);
    if (chunk !== undefined) this.tokenizer.begin(chunk.bytes, chunk.isLast);
    return chunk !== undefined;
  }

  appendTuples(attributes: readonly Attribute[], run: TupleRun, runBytes: number): void {
    if (!this.mayBePlain || attributes.length !== this.types.length) return;
    if (this.tokenizer.unusedBytes > LONG_CHUNK_BYTES) return;
    this.plainLines ??= new PlainLines(this.format, this.types, attributes);
    this.tokenizer.givePlainLines(this.plainLines, run, runBytes);
  }

  next(): boolean {
    try {
      if (this.mustMatchHeader && !this.matchHeader()) return false;
      while (this.nextLine()) {
        const error = this.convertLine();
        if (error === undefined) return true;
        this.onRejected(error);
      }
      return false;
    } catch (error) {
      // Data without a single line can only lack its header.
      throw blamed(error, Math.max(this.tokenizer.line, 1));
    }
  }

  private nextLine(): boolean {
    const { tokenizer } = this;
    const { unusedBytes } = tokenizer;
    if (!tokenizer.nextLine()) return false;
    if (tokenizer.fields.lacksDefault) throw new SqlError('badCopyFormat');
    if (unusedBytes > LONG_CHUNK_BYTES) this.checkLengths(unusedBytes);
    this.row.line = tokenizer.line;
    return true;
  }

  /** False while the header is not yet whole. */
  private matchHeader(): boolean {
    const isRead = this.nextLine();
    const { finished, fields } = this.tokenizer;
    if (!isRead && !finished) return false;
    if (!isRead || !fields.nameColumns()) throw new SqlError('badCopyFormat');
    this.mustMatchHeader = false;
    return true;
  }

  /** Returns the error of the first field that its type rejects. */
  private convertLine(): SqlError | undefined {
    const { row, types } = this;
    const { fields } = this.tokenizer;
    const { bytes, count, starts, ends } = fields;
    if (count > types.length) {
      // A blank line is one empty field, except to a COPY that has no columns at all.
      if (fields.isBlank) return undefined;
      throw new SqlError('badCopyFormat');
    }
    if (this.forces) fields.force();
    row.bytes = bytes;
    for (let i = 0; i < count; i++) {
      const start = starts[i]!;
      const end = ends[i]!;
      const safeDigits = this.safeDigits[i]!;
      if (start === NULL_FIELD) {
        row.values[i] = null;
      } else if (start === DEFAULT_FIELD) {
        // A default that fails is no fault of the field, so its error is thrown.
        row.assign(i, this.defaults[i]!([], this.environment));
      } else if (safeDigits === VERBATIM) {
        this.keep(i, start, end);
      } else {
        const plain = end - start > safeDigits ? NOT_PLAIN : plainInteger(bytes, start, end);
        if (plain !== NOT_PLAIN) {
          row.assign(i, plain);
          continue;
        }
        try {
          this.convert(i, bytes, start, end);
        } catch (error) {
          return SqlError.from(error);
        }
      }
    }
    // A missing field is noticed only in its turn, so an earlier field's error comes first.
    if (count < types.length) throw new SqlError('badCopyFormat');
    return undefined;
  }

  private checkLengths(unusedBefore: number): void {
    const { fields, finished, unusedBytes } = this.tokenizer;
    checkLine(finished ? unusedBefore : unusedBefore - unusedBytes);
    fields.starts.subarray(0, fields.count).forEach((start, i) => {
      if (start >= 0) limitField(fields.ends[i]! - start);
    });
  }

  private convert(position: number, bytes: Buffer, start: number, end: number): void {
    const type = this.types[position]!;
    const storedEnd = convertField(
      type,
      this.row.storedTypes[position]!.widthBytes,
      bytes,
      start,
      end,
    );
    if (storedEnd === UNUSUAL) this.row.assign(position, parseDatum(type, bytes, start, end));
    else this.keep(position, start, storedEnd);
  }

  private keep(position: number, start: number, end: number): void {
    const { row } = this;
    row.values[position] = UNDECODED;
    row.starts[position] = start;
    row.ends[position] = end;
  }
}

function checkLine(bytes: number): void {
  if (bytes < MAX_LINE_BYTES) return;
  throw new Unsupported('a COPY line of 256 MiB or more, like a field of over 64 MiB,');
}
