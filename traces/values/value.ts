/**
 * Values are primitives with one representation each, so `===` is SQL's equality and a value can
 * key a Map. An integer is a `number` whenever a number holds it exactly, so that ordinary
 * arithmetic allocates nothing, and a `bigint` only beyond that. Dates and timestamps are the
 * integers that PostgreSQL stores, and a bytea is a string with one character for each byte.
 */
export type Int = number | bigint;
export type Datum = boolean | Int | string;
export type Value = Datum | null;
export type Row = readonly Value[];

const MAX_EXACT = BigInt(Number.MAX_SAFE_INTEGER);

export function canonicalInt(value: bigint): Int {
  return value >= -MAX_EXACT && value <= MAX_EXACT ? Number(value) : value;
}

/** Orders two values of one type. Text follows the C collation, which is code point order. */
export function compareDatums(a: Datum, b: Datum): number {
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  return a < b ? -1 : a > b ? 1 : 0;
}

function compareText(a: string, b: string): number {
  if (a === b) return 0;
  // JavaScript's own order is by UTF-16 unit, which puts U+10000 before U+FFFF.
  let at = 0;
  while (a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

/** The binder has checked the types, so these two fail only on a broken invariant. */
export function asInt(value: Value): Int {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  throw new TypeError(`expected an integer, got ${String(value)}`);
}

export function asText(value: Value): string {
  if (typeof value === 'string') return value;
  throw new TypeError(`expected text, got ${String(value)}`);
}
