/**
 * Fast paths for the usual spellings of some types. They turn a field into its stored form where it
 * lies, which never takes more room than its text. Every other field goes to its input function.
 */
import { SqlError } from '../../traces/errors.js';
import * as calendar from '../../traces/values/calendar.js';
import { MAX_NAME_BYTES } from '../../traces/values/characters.js';
import type { SqlType, TypeName } from '../../traces/values/type.js';
import * as format from '../tuple/format.js';
import * as integers from './integers.js';

// V8 folds a module's own constants into its code, but reloads imported ones at each use.
const { DAY_MICROS, daysInMonth, daysOf } = calendar;
const { writeWord } = format;
const { NOT_PLAIN, highWord, plainInteger, storeInteger } = integers;

const SPACE = 0x20;
const BACKSLASH = 0x5c;
const LOWER_X = 0x78;

/** The field is untouched, and the type's input function has to read it. */
export const UNUSUAL = -1;

/** Returns where the stored form ends, or `UNUSUAL`. It starts where the field does. */
export function convertField(
  type: SqlType,
  widthBytes: number,
  bytes: Buffer,
  start: number,
  end: number,
): number {
  switch (type.name) {
    case 'text':
      return end;
    case 'varchar':
      return type.length === undefined ? end : varcharEnd(bytes, start, end, type.length);
    case 'name':
      return nameEnd(bytes, start, end);
    case 'bytea':
      return storeBytea(bytes, start, end);
    default: {
      const fits = end - start >= widthBytes;
      return fits && storeFixed(type.name, bytes, start, end, bytes, start)
        ? start + widthBytes
        : UNUSUAL;
    }
  }
}

/** For a type of fixed width. It reads the whole field before it writes, and writes nothing if that is unusual. */
export function storeFixed(
  type: TypeName,
  bytes: Buffer,
  start: number,
  end: number,
  out: Buffer,
  at: number,
): boolean {
  switch (type) {
    case 'timestamp':
      return storeTimestamp(bytes, start, end, out, at);
    case 'date':
      return storeDate(bytes, start, end, out, at);
    case 'bool':
      return storeBoolean(bytes, start, end, out, at);
    case 'int8':
      return storeInteger(bytes, start, end, out, at, 8);
    case 'int4':
      return storeInteger(bytes, start, end, out, at, 4);
    case 'int2':
      return storeInteger(bytes, start, end, out, at, 2);
    default:
      return false;
  }
}

function continuesCharacter(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

/** Only spaces may lie beyond the limit, and they are cut off. */
function varcharEnd(bytes: Buffer, start: number, end: number, limit: number): number {
  if (end - start <= limit) return end;
  let cut = start;
  for (let characters = 0; cut < end; cut++) {
    if (!continuesCharacter(bytes[cut]!) && ++characters > limit) break;
  }
  for (let at = cut; at < end; at++) if (bytes[at] !== SPACE) throw new SqlError('stringTooLong');
  return cut;
}

function nameEnd(bytes: Buffer, start: number, end: number): number {
  let cut = start + MAX_NAME_BYTES;
  if (end <= cut) return end;
  while (continuesCharacter(bytes[cut]!)) cut--;
  return cut;
}

function storeBytea(bytes: Buffer, start: number, end: number): number {
  if (end - start < 2 || bytes[start] !== BACKSLASH || bytes[start + 1] !== LOWER_X) {
    for (let at = start; at < end; at++) if (bytes[at] === BACKSLASH) return UNUSUAL;
    return end;
  }
  const digits = integers.HEX_DIGIT;
  let seen = 0;
  for (let at = start + 2; at < end; at++) seen |= digits[bytes[at]!]!;
  if (seen > 0x0f || (end - start) % 2 === 1) return UNUSUAL;
  let out = start;
  for (let at = start + 2; at < end; at += 2) {
    bytes[out++] = (digits[bytes[at]!]! << 4) | digits[bytes[at + 1]!]!;
  }
  return out;
}

const TRUE_WORDS = ['t', 'true', '1', 'y', 'yes', 'on'].map((word) => Buffer.from(word));
const FALSE_WORDS = ['f', 'false', '0', 'n', 'no', 'off'].map((word) => Buffer.from(word));

function storeBoolean(bytes: Buffer, start: number, end: number, out: Buffer, at: number): boolean {
  for (let i = 0; i < TRUE_WORDS.length; i++) {
    const isTrue = spells(TRUE_WORDS[i]!, bytes, start, end);
    if (!isTrue && !spells(FALSE_WORDS[i]!, bytes, start, end)) continue;
    out[at] = isTrue ? 1 : 0;
    return true;
  }
  return false;
}

function spells(word: Buffer, bytes: Buffer, start: number, end: number): boolean {
  if (end - start !== word.length) return false;
  for (let i = 0; i < word.length; i++) {
    const byte = bytes[start + i]!;
    // Among the bytes from `@` on, this bit alone parts upper from lower case.
    if ((byte < 0x40 ? byte : byte | 0x20) !== word[i]) return false;
  }
  return true;
}

const ZERO = 0x30;
const DASH = 0x2d;
const DOT = 0x2e;
const COLON = 0x3a;
const UPPER_T = 0x54;

const DATE_BYTES = 'YYYY-MM-DD'.length;
const WHOLE_SECONDS_BYTES = 'YYYY-MM-DD hh:mm:ss'.length;
/** By the number of digits after the dot. */
const FRACTION_MICROS = [0, 100_000, 10_000, 1000, 100, 10, 1];
const DAY_MICROS_LOW_WORD = DAY_MICROS | 0;

/** No date of four digits is so far from the year 2000. */
const NO_DAY = 2 ** 29;

/** By twelve times the year plus the month from 0: its first day times 32 plus its length, or 0 until it is needed. */
const MONTHS = new Int32Array(12 * 10_000);

/** The day of an ordinary `YYYY-MM-DD`, or `NO_DAY`. */
function dayAt(bytes: Buffer, start: number): number {
  if (bytes[start + 4] !== DASH || bytes[start + 7] !== DASH) return NO_DAY;
  const century = twoDigits(bytes, start);
  const ofCentury = twoDigits(bytes, start + 2);
  const year = (century | ofCentury) < 0 ? NOT_PLAIN : 100 * century + ofCentury;
  const month = twoDigits(bytes, start + 5);
  const day = twoDigits(bytes, start + 8);
  if (year < 1 || month < 1 || month > 12 || day < 1) return NO_DAY;
  const known = (MONTHS[12 * year + month - 1] ||=
    32 * daysOf(year, month, 1) + daysInMonth(year, month));
  return day <= (known & 31) ? (known >> 5) + day - 1 : NO_DAY;
}

function storeDate(bytes: Buffer, start: number, end: number, out: Buffer, at: number): boolean {
  const days = end - start === DATE_BYTES ? dayAt(bytes, start) : NO_DAY;
  if (days !== NO_DAY) writeWord(out, at, days);
  return days !== NO_DAY;
}

/** An ordinary `YYYY-MM-DD hh:mm:ss.ffffff`, which as a value would be an allocation. */
function storeTimestamp(
  bytes: Buffer,
  start: number,
  end: number,
  out: Buffer,
  at: number,
): boolean {
  const dot = start + WHOLE_SECONDS_BYTES;
  const isShaped =
    (end === dot || (end > dot && end - dot <= FRACTION_MICROS.length && bytes[dot] === DOT)) &&
    (bytes[start + 10] === SPACE || bytes[start + 10] === UPPER_T) &&
    bytes[start + 13] === COLON &&
    bytes[start + 16] === COLON;
  if (!isShaped) return false;

  const days = dayAt(bytes, start);
  const hour = twoDigits(bytes, start + 11);
  const minute = twoDigits(bytes, start + 14);
  const second = twoDigits(bytes, start + 17);
  const fraction = end === dot ? 0 : plainInteger(bytes, dot + 1, end);
  if (days === NO_DAY || (hour | minute | second | fraction) < 0) return false;
  if (hour > 23 || minute > 59 || second > 59) return false;

  const seconds = (hour * 60 + minute) * 60 + second;
  const micros = end === dot ? 0 : fraction * FRACTION_MICROS[end - dot - 1]!;
  const low = (Math.imul(days, DAY_MICROS_LOW_WORD) + Math.imul(seconds, 1e6) + micros) | 0;
  writeWord(out, at, low);
  writeWord(out, at + 4, highWord(days * DAY_MICROS + seconds * 1e6 + micros, low));
  return true;
}

function twoDigits(bytes: Buffer, at: number): number {
  const tens = bytes[at]! - ZERO;
  const ones = bytes[at + 1]! - ZERO;
  return tens >>> 0 > 9 || ones >>> 0 > 9 ? NOT_PLAIN : 10 * tens + ones;
}
