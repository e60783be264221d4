import { SqlError } from '../../traces/errors.js';
import { parseDatum } from '../../traces/values/text-form.js';
import type { SqlType, TypeName } from '../../traces/values/type.js';
import type { RowSource } from '../query/source.js';
import { Slots, UNDECODED } from '../tuple/slots.js';
import type { ChunkReader } from './chunks.js';
import { NULL_FIELD, type Tokenizer } from './fields.js';

const ZERO = 0x30;
const NOT_PLAIN = -1;

/** Any number of at most this many digits fits the type. */
const SAFE_DIGITS: Partial<Record<TypeName, number>> = { int2: 4, int4: 9, int8: 9 };

/** Most integers are a few bare digits, which need none of the input function's care. */
function plainInteger(bytes: Buffer, start: number, end: number): number {
  let value = 0;
  for (let at = start; at < end; at++) {
    const digit = bytes[at]! - ZERO;
    if (digit >>> 0 > 9) return NOT_PLAIN;
    value = (Math.imul(value, 10) + digit) | 0;
  }
  return start < end ? value : NOT_PLAIN;
}

/** The lines of a COPY as rows of its fields' types. */
export class CopyRows implements RowSource {
  readonly row: Slots;
  private readonly safeDigits: readonly number[];

  constructor(
    private readonly chunks: ChunkReader,
    private readonly tokenizer: Tokenizer,
    private readonly types: readonly SqlType[],
  ) {
    // Text is stored just as it is written, so it needs no conversion.
    this.row = new Slots(types.map(({ name }) => (name === 'text' ? name : undefined)));
    this.safeDigits = types.map(({ name }) => SAFE_DIGITS[name] ?? 0);
  }

  refill(): boolean {
    if (this.tokenizer.finished) return false;
    const { bytes, isLast } = this.chunks.read(this.tokenizer.unusedBytes);
    this.tokenizer.begin(bytes, isLast);
    return true;
  }

  next(): boolean {
    if (!this.tokenizer.nextLine()) return false;
    const { row, types } = this;
    const { bytes, count, starts, ends } = this.tokenizer.fields;
    if (count > types.length) throw new SqlError('badCopyFormat');
    row.bytes = bytes;
    for (let i = 0; i < count; i++) {
      const start = starts[i]!;
      const end = ends[i]!;
      if (start === NULL_FIELD) {
        row.values[i] = null;
      } else if (row.storedTypes[i] === undefined) {
        const plain =
          end - start > this.safeDigits[i]! ? NOT_PLAIN : plainInteger(bytes, start, end);
        row.values[i] = plain === NOT_PLAIN ? parseDatum(types[i]!, bytes, start, end) : plain;
      } else {
        row.values[i] = UNDECODED;
        row.starts[i] = start;
        row.ends[i] = end;
      }
    }
    // A missing field is noticed only in its turn, so an earlier field's error comes first.
    if (count < types.length) throw new SqlError('badCopyFormat');
    return true;
  }
}
