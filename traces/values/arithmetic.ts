/** Exact integer arithmetic, which stays in `number` and so allocates nothing while it can. */
import { SqlError } from '../errors.js';
import { type Int, canonicalInt } from './value.js';

export function add(a: Int, b: Int): Int {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a + b)) return a + b;
  return canonicalInt(BigInt(a) + BigInt(b));
}

export function subtract(a: Int, b: Int): Int {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a - b)) return a - b;
  return canonicalInt(BigInt(a) - BigInt(b));
}

// Adding 0 turns JavaScript's -0 into 0, here and below.
export function multiply(a: Int, b: Int): Int {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a * b)) {
    return a * b + 0;
  }
  return canonicalInt(BigInt(a) * BigInt(b));
}

/** Rounds toward zero. */
export function divide(a: Int, b: Int): Int {
  if (b === 0) throw new SqlError('divisionByZero');
  if (typeof a === 'number' && typeof b === 'number') return (a - (a % b)) / b + 0;
  return canonicalInt(BigInt(a) / BigInt(b));
}

export function remainder(a: Int, b: Int): Int {
  if (b === 0) throw new SqlError('divisionByZero');
  if (typeof a === 'number' && typeof b === 'number') return (a % b) + 0;
  return canonicalInt(BigInt(a) % BigInt(b));
}
