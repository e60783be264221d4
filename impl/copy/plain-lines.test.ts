import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { CopyFormat } from '../../traces/binder/plan.js';
import { NO_DATABASE } from '../../traces/expressions/compile.js';
import { type SqlType, dataTypeOf } from '../../traces/values/type.js';
import { produceRun } from '../load/input.js';
import { TupleBuilder } from '../tuple/builder.js';
import { INFOMASK2_OFFSET, MAX_SHORT_PAYLOAD_BYTES } from '../tuple/format.js';
import { lineOf } from '../tuple/line.js';
import { TupleRun } from '../tuple/run.js';
import { ChunkReader } from './chunks.js';
import { CopyRows } from './rows.js';

const TEXTS = ['', 'a', 'é😀', 'N', 'a b', 'x'.repeat(126), 'y'.repeat(127)];
const USUAL: [SqlType, string[]][] = [
  [{ name: 'int2' }, ['0', '-0', '-7', '9999', '32767', '-32768']],
  [{ name: 'int4' }, ['1', '-999999999', '2147483647', '-2147483648']],
  [{ name: 'int8' }, ['5', '-1', '4294967296', '-999999999999999999']],
  [{ name: 'bool' }, ['t', 'FALSE', '0', 'yes']],
  [{ name: 'date' }, ['2000-02-29', '0001-01-01']],
  [{ name: 'timestamp' }, ['1999-12-31 23:59:59', '2024-02-29T00:00:00.25']],
  [{ name: 'text' }, TEXTS],
  [{ name: 'varchar', length: 130 }, TEXTS],
  [{ name: 'name' }, ['', 'é', 'n'.repeat(63)]],
];
const ODD = [
  ['32768', '2147483648', '9223372036854775808', '-', ' 1', '+1', '2023-02-29', '2000-01-01 '],
  ['\\N', '\\\\', '\\.', '\\t', '\\', '"', '""', '"a""b"', '"a,|\t"', '"a\nb"', 'a"b"', '"1"'],
  ['\r', '\n', ',', '|', '\t', '\0', 'é'.repeat(32), 'z'.repeat(131), '"NULL"'],
].flat();

const FORMATS = fc
  .record({
    delimiter: fc.constantFrom('\t', ',', '|', '|', ' ', '-'),
    nullText: fc.constantFrom('\\N', '', 'NULL', '1'),
    csv: fc.constantFrom(undefined, { quoteByte: 0x22, escapeByte: 0x22 }),
    ending: fc.constantFrom('\n', '\n', '\r\n'),
    header: fc.boolean(),
  })
  .map((each) => ({ ...each, delimiterByte: each.delimiter.charCodeAt(0) }));

const COPIES = fc
  .tuple(FORMATS, fc.array(fc.constantFrom(...USUAL), { minLength: 1, maxLength: 11, size: 'max' }))
  .chain(([format, columns]) => {
    const field = (usual: string[]) =>
      fc.oneof(
        { weight: 40, arbitrary: fc.constantFrom(...usual) },
        { weight: 6, arbitrary: fc.constant(format.nullText) },
        { weight: 1, arbitrary: fc.constantFrom(...ODD) },
      );
    const line = fc.tuple(...columns.map(([, usual]) => field(usual)));
    return fc.record({
      format: fc.constant(format),
      types: fc.constant(columns.map(([type]) => type)),
      text: fc
        .array(line, { minLength: 2, maxLength: 8 })
        .map((lines) => lines.map((each) => each.join(format.delimiter) + format.ending).join('')),
      chunkBytes: fc.constantFrom(7, 300, 65_536),
      shortPayloadBytes: fc.constantFrom(MAX_SHORT_PAYLOAD_BYTES, MAX_SHORT_PAYLOAD_BYTES, -1),
    });
  });

interface Copy {
  format: CopyFormat;
  types: SqlType[];
  text: string;
  chunkBytes: number;
  shortPayloadBytes: number;
}

/** Each tuple with its line, each row that a type rejects, and the error that ends the COPY. */
function load({ format, types, text, chunkBytes, shortPayloadBytes }: Copy, hasShortCut: boolean) {
  const seen: unknown[] = [];
  const rejected: string[] = [];
  const fields = types.map((type, at) => ({ name: `c${at}`, type }));
  const chunks = new ChunkReader({ kind: 'inline', bytes: Buffer.from(text) }, chunkBytes);
  const rows = new CopyRows(chunks, { format, fields }, NO_DATABASE, ({ sqlstate }) => {
    rejected.push(`${sqlstate} at ${rows.tokenizer.line}`);
  });
  let ordinaryRows = 0;
  const source = {
    row: rows.row,
    refill: () => rows.refill(),
    next: () => rows.next() && ++ordinaryRows > 0,
    ...(hasShortCut && { appendTuples: rows.appendTuples.bind(rows) }),
  };
  const builder = new TupleBuilder(
    types.map(dataTypeOf).map((type) => ({
      ...type,
      type,
      storage: 'extended',
      shortPayloadBytes,
      dropped: false,
      missing: null,
    })),
  );
  const run = new TupleRun();
  let end: unknown = 'drained';
  while (end === 'drained' && source.refill()) {
    // What an earlier run has left must not show in a tuple.
    run.arena.bytes.fill(0xee);
    end = produceRun(source, builder, run, Infinity);
    const { bytes, offsets, lengths, count } = run.tuples;
    for (const [at, start] of offsets.subarray(0, count).entries()) {
      const stored = bytes.toString('hex', start + INFOMASK2_OFFSET, start + lengths[at]!);
      seen.push([lineOf(bytes, start), stored]);
    }
  }
  return { result: { seen, rejected, end }, plainRows: seen.length - ordinaryRows };
}

test('plain lines give the tuples, line numbers and errors that the tokenizer gives', () => {
  let plainRows = 0;
  const property = fc.property(COPIES, (copy) => {
    const quick = load(copy, true);
    expect(quick.result).toEqual(load(copy, false).result);
    plainRows += quick.plainRows;
  });
  fc.assert(property, { seed: 1, numRuns: 600 });
  expect(plainRows).toBeGreaterThan(500);
});
