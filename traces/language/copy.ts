/** The input of a COPY. */
import { isUtf8 } from 'node:buffer';
import * as t from 'io-ts';
import { Flag, Text, record, variants, where } from './codec.js';

const Base64 = where(t.string, 'base64', (text) => {
  return Buffer.from(text, 'base64').toString('base64') === text;
});
const StoredBytes = t.union([t.string, record({ base64: Base64 })]);

/** Stored as a string where the bytes are UTF-8, so that people can read most traces. */
const Bytes = StoredBytes.pipe(
  new t.Type<Buffer, t.TypeOf<typeof StoredBytes>, t.TypeOf<typeof StoredBytes>>(
    'bytes',
    (input) => Buffer.isBuffer(input),
    (stored) =>
      t.success(
        typeof stored === 'string' ? Buffer.from(stored) : Buffer.from(stored.base64, 'base64'),
      ),
    (bytes) => (isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') }),
  ),
);

export const CopyData = variants('COPY data', {
  /** Exactly what the server receives, without the `\.` line that ends it in a script. */
  inline: record({ bytes: Bytes }),
  /** The reader of either form makes the path absolute, starting from the trace's folder. */
  file: record({ path: Text }),
});
export type CopyData = t.TypeOf<typeof CopyData>;

export const CopyOptions = record(
  {},
  { freeze: Flag, csv: Flag, header: Flag, delimiter: Text, null: Text, quote: Text, escape: Text },
);
export type CopyOptions = t.TypeOf<typeof CopyOptions>;
