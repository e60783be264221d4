import { SqlError } from '../../traces/errors.js';
import { parseDatum } from '../../traces/values/text-form.js';
import type { SqlType } from '../../traces/values/type.js';
import type { RowSource } from '../query/source.js';
import { Slots, UNDECODED } from '../tuple/slots.js';
import type { ChunkReader } from './chunks.js';
import { NULL_FIELD, type Tokenizer } from './fields.js';

/** The lines of a COPY as rows of its fields' types. */
export class CopyRows implements RowSource {
  readonly row: Slots;

  constructor(
    private readonly chunks: ChunkReader,
    private readonly tokenizer: Tokenizer,
    private readonly types: readonly SqlType[],
  ) {
    // Text is stored just as it is written, so it needs no conversion.
    this.row = new Slots(types.map(({ name }) => (name === 'text' ? name : undefined)));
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
      if (start === NULL_FIELD) {
        row.values[i] = null;
      } else if (row.storedTypes[i] === undefined) {
        row.values[i] = parseDatum(types[i]!, bytes, start, ends[i]!);
      } else {
        row.values[i] = UNDECODED;
        row.starts[i] = start;
        row.ends[i] = ends[i]!;
      }
    }
    // A missing field is noticed only in its turn, so an earlier field's error comes first.
    if (count < types.length) throw new SqlError('badCopyFormat');
    return true;
  }
}
