/** Integers as they are usually written. Anything else is for the input function. */
import type { TypeName } from '../../traces/values/type.js';
import * as format from '../tuple/format.js';

// V8 folds a module's own constants into its code, but reloads imported ones at each use.
const { writeWord } = format;

const ZERO = 0x30;
const MINUS = 0x2d;
const WORD = 2 ** 32;

export const NOT_PLAIN = -1;

/** Any number of at most this many digits fits in 32 bits. */
const WORD_DIGITS = 9;

/** Any number of at most this many digits fits the type. */
export const SAFE_DIGITS: Partial<Record<TypeName, number>> = {
  int2: 4,
  int4: WORD_DIGITS,
  int8: WORD_DIGITS,
};

/** Each byte's value as a hexadecimal digit, or 16 if it is none. */
export const HEX_DIGIT = Uint8Array.from({ length: 256 }, (_, byte) => {
  const digit = Number.parseInt(String.fromCharCode(byte), 16);
  return Number.isNaN(digit) ? 16 : digit;
});

/** From one to `WORD_DIGITS` bare digits, or `NOT_PLAIN`. */
export function plainInteger(bytes: Buffer, start: number, end: number): number {
  let value = 0;
  for (let at = start; at < end; at++) {
    const digit = bytes[at]! - ZERO;
    if (digit >>> 0 > 9) return NOT_PLAIN;
    value = (Math.imul(value, 10) + digit) | 0;
  }
  return start < end ? value : NOT_PLAIN;
}

/** Stores up to 18 digits, if they fit in the width. As a value, a long one would be an allocation. */
export function storeInteger(
  bytes: Buffer,
  start: number,
  end: number,
  out: Buffer,
  at: number,
  widthBytes: number,
): boolean {
  const sign = bytes[start] === MINUS ? -1 : 1;
  const first = sign < 0 ? start + 1 : start;
  const middle = Math.max(first, end - WORD_DIGITS);
  if (middle - first > WORD_DIGITS) return false;
  const billions = middle === first ? 0 : plainInteger(bytes, first, middle);
  const rest = plainInteger(bytes, middle, end);
  if (billions === NOT_PLAIN || rest === NOT_PLAIN) return false;
  const low = (Math.imul(sign * billions, 1e9) + sign * rest) | 0;
  const high = highWord(sign * (billions * 1e9 + rest), low);
  if (widthBytes < 8 && (high !== low >> 31 || (widthBytes === 2 && low !== (low << 16) >> 16)))
    return false;
  if (widthBytes === 2) out.writeInt16LE(low, at);
  else writeWord(out, at, low);
  if (widthBytes === 8) writeWord(out, at + 4, high);
  return true;
}

/** A double's error is far below a word, so with the exact low word it gives the exact high one. */
export function highWord(roughly: number, low: number): number {
  return Math.round((roughly - (low >>> 0)) / WORD);
}
