import { SqlError } from '../errors.js';
import { isSpace } from './characters.js';
import type { IntegerName } from './type.js';
import { type Int, canonicalInt } from './value.js';

const MAX: Readonly<Record<IntegerName, Int>> = {
  int2: 2 ** 15 - 1,
  int4: 2 ** 31 - 1,
  int8: 2n ** 63n - 1n,
};
const MIN: Readonly<Record<IntegerName, Int>> = {
  int2: -(2 ** 15),
  int4: -(2 ** 31),
  int8: -(2n ** 63n),
};

export function maxInteger(type: IntegerName): Int {
  return MAX[type];
}

export function fitsInteger(type: IntegerName, value: Int): boolean {
  if (typeof value === 'number') {
    if (type === 'int4') return (value | 0) === value;
    if (type === 'int8') return true;
  }
  return value >= MIN[type] && value <= MAX[type];
}

export function checkedInteger(type: IntegerName, value: Int): Int {
  if (!fitsInteger(type, value)) throw new SqlError('numericOutOfRange');
  return value;
}

/** Digits with something else after them. */
export class IntegerSyntaxError extends SqlError {
  /** Whether PostgreSQL 16, which knows more spellings, may answer otherwise. */
  readonly readsOtherwiseLater: boolean;

  constructor(overflows: boolean, unsigned: string) {
    super(overflows ? 'numericOutOfRange' : 'invalidText');
    this.readsOtherwiseLater = overflows || /^(0[xob]|\d+_)/i.test(unsigned);
  }
}

const ZERO = 0x30;
const MINUS = 0x2d;
const PLUS = 0x2b;
const EXACT_DIGITS = 15;

/** Reads an integer as PostgreSQL 15 does. Allocates only for values of over 15 digits. */
export function parseInteger(type: IntegerName, bytes: Buffer, start: number, end: number): Int {
  let at = start;
  while (at < end && isSpace(bytes[at]!)) at++;
  const negative = at < end && bytes[at] === MINUS;
  if (negative || (at < end && bytes[at] === PLUS)) at++;

  const first = at;
  let magnitude = 0;
  for (; at < end; at++) {
    const digit = bytes[at]! - ZERO;
    if (digit < 0 || digit > 9) break;
    magnitude = magnitude * 10 + digit;
  }
  if (at === first) throw new SqlError('invalidText');
  const exact =
    at - first <= EXACT_DIGITS
      ? magnitude
      : canonicalInt(BigInt(bytes.toString('latin1', first, at)));
  const negated = typeof exact === 'number' ? 0 - exact : -exact;

  while (at < end && isSpace(bytes[at]!)) at++;
  if (at < end) {
    // The server gathers digits as a negative number, so it meets an overflow before any junk.
    throw new IntegerSyntaxError(!fitsInteger(type, negated), bytes.toString('latin1', first, end));
  }
  return checkedInteger(type, negative ? negated : exact);
}
