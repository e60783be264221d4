/** Parsers for the values of flags. */
import { InvalidArgumentError } from 'commander';

export function integerFrom(min: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (/^\d+$/.test(text) && Number.isSafeInteger(value) && value >= min) return value;
    throw new InvalidArgumentError(`Expected a whole number, ${min} or more.`);
  };
}

const UNITS_MS = new Map([
  ['ms', 1],
  ['', 1000],
  ['s', 1000],
  ['m', 60_000],
  ['h', 3_600_000],
]);

export function durationMs(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)([a-z]*)$/.exec(text) ?? [];
  const unitMs = UNITS_MS.get(unit);
  if (amount !== undefined && unitMs !== undefined) return Number(amount) * unitMs;
  throw new InvalidArgumentError('Expected a duration such as 500ms, 60s, 5m or 1h.');
}

/** An empty value is nearly always a shell variable that was never set. */
export function nonEmpty(text: string): string {
  if (text === '') throw new InvalidArgumentError('Expected a value.');
  return text;
}
