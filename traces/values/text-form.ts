/** Each type's input and output function. */
import { SqlError } from '../errors.js';
import { trimSpace } from './characters.js';
import { parseInteger } from './integer.js';
import type { SqlType } from './type.js';
import type { Datum, Value } from './value.js';

/** The bytes must already be known as valid UTF-8. */
export function parseDatum(type: SqlType, bytes: Buffer, start: number, end: number): Datum {
  switch (type.name) {
    case 'bool':
      return parseBoolean(bytes.toString('utf8', start, end));
    case 'int2':
    case 'int4':
    case 'int8':
      return parseInteger(type.name, bytes, start, end);
    case 'text':
      return bytes.toString('utf8', start, end);
  }
}

export function parseText(type: SqlType, text: string): Datum {
  const bytes = Buffer.from(text);
  return parseDatum(type, bytes, 0, bytes.length);
}

export function printValue(type: SqlType, value: Value): string | null {
  if (value === null) return null;
  return type.name === 'bool' ? (value === true ? 't' : 'f') : String(value);
}

/** Any prefix of a word counts, unless it is ambiguous as `o` is. */
function parseBoolean(text: string): boolean {
  const word = trimSpace(text).toLowerCase();
  const abbreviates = (words: string[]): boolean => words.some((full) => full.startsWith(word));
  const yes = abbreviates(['true', 'yes', 'on', '1']);
  if (yes === abbreviates(['false', 'no', 'off', '0'])) throw new SqlError('invalidText');
  return yes;
}
