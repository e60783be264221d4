import { DAY_MICROS, daysInMonth, daysOf } from '../../traces/values/calendar.js';
import { writeWord } from '../tuple/format.js';
import { NOT_PLAIN, highWord, plainInteger } from './integers.js';

const ZERO = 0x30;
const DASH = 0x2d;
const DOT = 0x2e;
const COLON = 0x3a;
const SPACE = 0x20;
const UPPER_T = 0x54;

const WHOLE_SECONDS_BYTES = 'YYYY-MM-DD hh:mm:ss'.length;
/** By the number of digits after the dot. */
const FRACTION_MICROS = [0, 100_000, 10_000, 1000, 100, 10, 1];
const DAY_MICROS_LOW_WORD = DAY_MICROS | 0;

/**
 * Replaces an ordinary `YYYY-MM-DD hh:mm:ss.ffffff` with its stored form, which as a value would be
 * an allocation. It leaves all else, errors included, untouched for the input function.
 */
export function storeTimestamp(bytes: Buffer, start: number, end: number): boolean {
  const dot = start + WHOLE_SECONDS_BYTES;
  const isShaped =
    (end === dot || (end > dot && end - dot <= FRACTION_MICROS.length && bytes[dot] === DOT)) &&
    bytes[start + 4] === DASH &&
    bytes[start + 7] === DASH &&
    (bytes[start + 10] === SPACE || bytes[start + 10] === UPPER_T) &&
    bytes[start + 13] === COLON &&
    bytes[start + 16] === COLON;
  if (!isShaped) return false;

  const century = twoDigits(bytes, start);
  const ofCentury = twoDigits(bytes, start + 2);
  const year = (century | ofCentury) < 0 ? NOT_PLAIN : 100 * century + ofCentury;
  const month = twoDigits(bytes, start + 5);
  const day = twoDigits(bytes, start + 8);
  const hour = twoDigits(bytes, start + 11);
  const minute = twoDigits(bytes, start + 14);
  const second = twoDigits(bytes, start + 17);
  const fraction = end === dot ? 0 : plainInteger(bytes, dot + 1, end);
  if (year < 1 || month < 1 || month > 12 || day < 1 || day > daysInMonth(year, month))
    return false;
  if ((hour | minute | second | fraction) < 0 || hour > 23 || minute > 59 || second > 59) {
    return false;
  }

  const days = daysOf(year, month, day);
  const seconds = (hour * 60 + minute) * 60 + second;
  const micros = end === dot ? 0 : fraction * FRACTION_MICROS[end - dot - 1]!;
  const low = (Math.imul(days, DAY_MICROS_LOW_WORD) + Math.imul(seconds, 1e6) + micros) | 0;
  writeWord(bytes, start, low);
  writeWord(bytes, start + 4, highWord(days * DAY_MICROS + seconds * 1e6 + micros, low));
  return true;
}

function twoDigits(bytes: Buffer, at: number): number {
  const tens = bytes[at]! - ZERO;
  const ones = bytes[at + 1]! - ZERO;
  return tens >>> 0 > 9 || ones >>> 0 > 9 ? NOT_PLAIN : 10 * tens + ones;
}
