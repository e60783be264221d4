import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type SqlType, dataTypeOf, parseText } from '../../traces/values/type.js';
import { UNUSUAL, convertField } from './convert.js';
import { failureOf, readAll } from './read.testing.js';

const CSV = {
  delimiterByte: 9,
  nullText: '',
  header: false,
  csv: { quoteByte: 34, escapeByte: 34 },
};

const mix = (maxLength: number, ...units: string[]): fc.Arbitrary<string> =>
  fc.string({ unit: fc.constantFrom(...units), maxLength, size: 'max' });

const TIMESTAMPS = fc.stringMatching(
  /^\d{4}-(0\d|1[0-3])-[0-3]\d([ T][0-2]\d:[0-6]\d:[0-6]\d(\.\d{0,7})?)?$/,
);

test.each<[SqlType, string, fc.Arbitrary<string>]>([
  [{ name: 'int8' }, '-123456789012345678', fc.stringMatching(/^[-+ ]?\d{7,12}(\d{7})?[ :]?$/)],
  [{ name: 'int4' }, '-2147483648', fc.stringMatching(/^-?(2147483|4294967|0)\d{3}$/)],
  [{ name: 'int2' }, '-32768', fc.stringMatching(/^-?(327|655|0)\d{2}$/)],
  [
    { name: 'date' },
    '2000-02-29',
    fc.stringMatching(/^(0000|1900|2000|2023)-(0\d|1[0-3])-[0-3]\d$/),
  ],
  [{ name: 'timestamp' }, '0001-01-01 00:00:00.5', TIMESTAMPS],
  [{ name: 'bool' }, 'False', mix(2, 't', 'RUE', 'F', 'o', 'N', 'ff', 'y', '1', '0', '\x11', ' ')],
  [{ name: 'name' }, 'é'.repeat(40), mix(30, 'abcdefgh', 'é', '😀')],
  [{ name: 'varchar', length: 3 }, 'ééé  ', mix(6, 'a', 'é', '😀', ' ')],
  [{ name: 'bytea' }, '\\x00fF', mix(4, '00', 'fF', '7', ' ', 'g').map((hex) => `\\x${hex}`)],
  [{ name: 'bytea' }, 'é', mix(4, 'a', 'é', '\\', '\\001', 'x')],
])('%o is converted in place as its input function reads it', (type, usual, spellings) => {
  const bytes = Buffer.from(usual);
  expect(convertField(type, dataTypeOf(type).widthBytes, bytes, 0, bytes.length)).not.toBe(UNUSUAL);

  const property = fc.property(spellings, (text) => {
    let expected: unknown;
    try {
      expected = parseText(type, text);
    } catch (error) {
      expected = failureOf(error);
    }
    const data = { kind: 'inline', bytes: Buffer.from(`"${text}"\n`) } as const;
    expect(readAll(data, 1000, CSV, [type])).toEqual([expected]);
  });
  fc.assert(property, { seed: 1, numRuns: 400, examples: [[usual]] });
});
