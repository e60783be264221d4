/** Random types and values, leaning toward the edges. */
import { add, multiply, subtract } from '../values/arithmetic.js';
import {
  DATE_INFINITY,
  DATE_MINUS_INFINITY,
  DAY_MICROS,
  daysOf,
  timestampOf,
} from '../values/calendar.js';
import { clipBytes, clipCharacters } from '../values/characters.js';
import { maxInteger } from '../values/integer.js';
import type { IntegerName, SqlType } from '../values/type.js';
import { type Datum, type Int, asInt, asText } from '../values/value.js';
import { times } from './dice.js';
import type { Draft } from './draft.js';
import { randomText } from './text.js';

export function randomType(draft: Draft): SqlType {
  const { dice } = draft;
  if (!draft.maybe('allTypes', 0.55))
    return { name: dice.pick(['int4', 'int4', 'int4', 'text', 'text', 'text', 'int8']) };
  const name = dice.pick([
    'bool',
    'int2',
    'varchar',
    'varchar',
    'name',
    'bytea',
    'date',
    'timestamp',
  ]);
  return name === 'varchar' && dice.chance(0.8)
    ? { name, length: dice.pick([3, 8, 40, 200, 3000]) }
    : { name };
}

/** `long` allows a value too large for an index key or a readable literal. */
export function randomDatum(draft: Draft, type: SqlType, long = false): Datum {
  const { dice } = draft;
  switch (type.name) {
    case 'bool':
      return dice.chance(0.5);
    case 'int2':
    case 'int4':
    case 'int8':
      return randomInteger(draft, type.name);
    case 'text':
    case 'varchar':
    case 'name':
      return fitted(type, randomText(draft, long));
    case 'bytea':
      return (
        Buffer.from(randomText(draft, long)).toString('latin1') + dice.pick(['', '', '\0', '\xff'])
      );
    case 'date':
      return randomDay(draft);
    case 'timestamp':
      return timestampOf(
        randomDay(draft),
        dice.pick([0, dice.int(0, 86_399) * 1e6, dice.int(0, DAY_MICROS - 1)]),
      );
  }
}

function fitted(type: SqlType, text: string): string {
  return type.name === 'name' ? clipBytes(text, 63) : clipCharacters(text, type.length ?? Infinity);
}

function randomInteger({ dice }: Draft, type: IntegerName): Int {
  if (dice.chance(0.95)) return dice.chance(0.7) ? dice.int(-5, 60) : dice.int(-30_000, 30_000);
  const edge =
    type === 'int8' && dice.chance(0.5) ? 2 ** dice.pick([31, 32, 53]) - 1 : maxInteger(type);
  const near = subtract(edge, dice.int(0, 1));
  return dice.chance(0.5) ? near : subtract(-1, near);
}

const EDGE_DAYS = [
  DATE_INFINITY,
  DATE_MINUS_INFINITY,
  daysOf(1, 1, 1),
  daysOf(-43, 3, 15),
  daysOf(9999, 12, 31),
  daysOf(2024, 2, 29),
  daysOf(1900, 3, 1),
];

function randomDay({ dice }: Draft): number {
  if (dice.chance(0.04)) return dice.pick(EDGE_DAYS);
  return dice.chance(0.7) ? dice.int(-5, 60) : dice.int(-30_000, 30_000);
}

/** A value likely to lie from `low` up to but not including `high`. An end may be open. */
export function datumBetween(
  draft: Draft,
  type: SqlType,
  low: Datum | undefined,
  high: Datum | undefined,
): Datum {
  const { dice } = draft;
  const known = low ?? high;
  if (known === undefined) return randomDatum(draft, type);
  if (typeof known === 'boolean') return low ?? false;
  if (typeof known === 'string') {
    return fitted(
      type,
      asText(low ?? '') + (dice.chance(0.2) ? '' : `!${asText(randomDatum(draft, type))}`),
    );
  }
  const isExtreme =
    Math.abs(Number(known)) >= (type.name === 'int2' ? 2 ** 15 - 500 : 2 ** 31 - 500);
  if (isExtreme && (low === undefined || high === undefined)) return known;
  const reach = type.name === 'timestamp' ? DAY_MICROS : 500;
  const first = asInt(low ?? subtract(known, reach));
  const span = Number(subtract(asInt(high ?? add(known, reach)), first));
  return add(first, dice.chance(0.2) ? dice.pick([0, span - 1]) : dice.int(0, span - 1));
}

/** Up to `count` rising values, at which to cut a key's range into partitions. */
export function cutPoints({ dice }: Draft, type: SqlType, count: number): Datum[] {
  switch (type.name) {
    case 'bool':
      return [false, true];
    case 'text':
    case 'varchar':
    case 'name':
    case 'bytea':
      return times(count, (at) => String.fromCharCode(98 + Math.floor(at / 5), 97 + (at % 5) * 5));
    default: {
      const stride = dice.pick(count > 12 ? [1, 5, 20] : [1, 5, 20, 20, 500]);
      const first = type.name === 'int8' && dice.chance(0.2) ? 2 ** 53 - 30 : dice.int(-5, 1);
      return times(count, (at) =>
        multiply(add(first, at * stride), type.name === 'timestamp' ? DAY_MICROS : 1),
      );
    }
  }
}
