import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { InputError } from '../../traces/errors.js';
import type { CopyData } from '../../traces/language/copy.js';
import { INT4, TEXT } from '../../traces/values/type.js';
import { inline, readAll } from './read.testing.js';

const directory = mkdtempSync(join(tmpdir(), 'bulkcheck-copy-'));
afterAll(() => rmSync(directory, { recursive: true }));

/** The rows of an (int, text) COPY, and then the SQLSTATE that ends it, if one does. */
function read(data: CopyData, chunkBytes: number, delimiter = '|', nullText = '\\N'): unknown[] {
  const format = { delimiterByte: delimiter.charCodeAt(0), nullText, header: false };
  return readAll(data, chunkBytes, format, [INT4, TEXT]);
}

test.each<[string, string, unknown[]]>([
  ['no data', '', []],
  ['no last line ending', '1|a\n2|', [1, 'a', 2, '']],
  ['CR LF', '1|a\r\n2|b\r\n', [1, 'a', 2, 'b']],
  ['CR', '1|a\r2|b\r', [1, 'a', 2, 'b']],
  ['CR among LF', '1|a\n2|b\r\n', [1, 'a', '22P04']],
  ['LF among CR LF', '1|a\r\n2|b\n', [1, 'a', '22P04']],
  ['CR among CR LF', '1|a\r\n2|b\r', [1, 'a', '22P04']],
  ['CR LF among CR', '1|a\r2|b\r\n', [1, 'a', 2, 'b', '22P04']],
  ['NULL as written', '\\N|\\\\N\n1|\\Nx\n', [null, '\\N', 1, 'Nx']],
  ['NULL beside no escape', '\\N|\\N\n1|x\\N\n', [null, null, 1, 'xN']],
  ['letter escapes', '1|\\b\\f\\n\\r\\t\\v\\q\n', [1, '\b\f\n\r\t\vq']],
  ['number escapes', '\\61|\\1011\\x411\\xg\\x9\\501\\8\n', [1, 'A1A1xg\tA8']],
  ['escaped delimiter and newline', '1|a\\|b\\\nc\n', [1, 'a|b\nc']],
  ['a character made of escapes', '1|\\303\\xa9\n', [1, 'é']],
  ['a backslash at the very end', '1|\\N\\', [1, null]],
  ['end marker', '1|a\n\\.\n\xff', [1, 'a']],
  ['end marker after text', '1|a\\.\n2|b\n', [1, 'a']],
  ['end marker with CR LF', '1|a\r\n\\.\r\n2|b\r\n', [1, 'a']],
  ['end marker with another ending', '1|a\n\\.\r\n', [1, 'a', '22P04']],
  ['end marker without an ending', '1|a\n\\.', [1, 'a', '22P04']],
  ['end marker before text', '1|\\.x\n', ['22P04']],
  ['bad encoding on a later line', '1|\xc3\xa9\n2|\xff\n', [1, 'é', '22021']],
  ['bad encoding after a bad value', 'x|a\n2|\xff\n', ['22P02']],
  ['a cut-off character', '1|\xf0\x9f\x98', ['22021']],
  ['NUL', '1|a\0\n', ['22021']],
  ['an escaped NUL before extra data', '1|a|\\0\n', ['22021']],
  ['extra data before a bad value', 'x|a|b\n', ['22P04']],
  ['a bad value before missing data', 'x\n', ['22P02']],
  ['integers', '999999999|\n -7 |\n2147483648|\n', [999_999_999, '', -7, '', '22003']],
  ['an empty integer', '|a\n', ['22P02']],
  ['the byte after 9', '1:|a\n', ['22P02']],
  ['missing data', '1\n', ['22P04']],
])('%s', (_, input, expected) => {
  for (const chunkBytes of [1, 2, 3, 1000]) {
    expect(read(inline(input), chunkBytes)).toEqual(expected);
  }
});

test('a hexadecimal escape takes a digit that is also the delimiter', () => {
  expect(read(inline('1A\\x4A\n'), 1000, 'A')).toEqual([1, 'J']);
});

test('a header is skipped without being split, and may end the data', () => {
  const format = { delimiterByte: 0x7c, nullText: '\\N', header: true };
  expect(readAll(inline('\\0|\\\n|\n1\n'), 1, format, [INT4])).toEqual([1]);
  expect(readAll(inline('k\\.\n1\n'), 1, format, [INT4])).toEqual([]);
});

test('the NULL text may be empty', () => {
  expect(read(inline('|\n1|\\N\n'), 1000, '|', '')).toEqual([null, null, 1, 'N']);
});

test('neither the size of chunks nor reading from a file changes the result', () => {
  const oddities = ['\\', '\\.', '\\N', '\r', '\n', '|', '\xc3\xa9', '\xf0\x9f\x98\x80', '\xff'];
  const line = fc.array(fc.constantFrom('a', 'bcdefgh', ...oddities), { maxLength: 3 });
  const input = fc
    .tuple(fc.array(line), fc.constantFrom('\n', '\r', '\r\n'))
    .map(([lines, ending]) => lines.map((parts, i) => `${i}|${parts.join('')}`).join(ending));
  const path = join(directory, 'data');
  const property = fc.property(input, fc.integer({ min: 1, max: 12 }), (text, chunkBytes) => {
    const whole = read(inline(text), 1000);
    writeFileSync(path, text, 'latin1');
    expect(read(inline(text), chunkBytes)).toEqual(whole);
    expect(read({ kind: 'file', path }, chunkBytes)).toEqual(whole);
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test('a file that cannot be read is named', () => {
  for (const path of [join(directory, 'absent'), directory]) {
    expect(() => read({ kind: 'file', path }, 10)).toThrow(InputError);
    expect(() => read({ kind: 'file', path }, 10)).toThrow(`${path}: cannot read COPY data`);
  }
});
