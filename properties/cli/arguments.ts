/** Parsers for the values of flags. */
import { InvalidArgumentError } from 'commander';
import { ALL_FEATURES, type Feature } from '../../traces/generate/features.js';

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

/** Names separated by commas. A flag that is given again adds to them. */
export function features(text: string, earlier: readonly Feature[] = []): Feature[] {
  const named = text.split(',').map((name) => {
    const feature = ALL_FEATURES.find((each) => each === name.trim());
    if (feature) return feature;
    throw new InvalidArgumentError(`Expected some of ${ALL_FEATURES.join(', ')}.`);
  });
  return [...earlier, ...named];
}

/** An empty value is nearly always a shell variable that was never set. */
export function nonEmpty(text: string): string {
  if (text === '') throw new InvalidArgumentError('Expected a value.');
  return text;
}
