/** Random types and values, leaning toward the edges. */
import { add, subtract } from '../values/arithmetic.js';
import { maxInteger } from '../values/integer.js';
import type { IntegerName, SqlType } from '../values/type.js';
import { type Datum, type Int, asInt, asText } from '../values/value.js';
import { times } from './dice.js';
import type { Draft } from './draft.js';

export function randomType({ dice }: Draft): SqlType {
  return { name: dice.pick(['int4', 'int4', 'int4', 'text', 'text', 'int8', 'int2', 'bool']) };
}

/** `short` keeps the value fit for an index key or a literal. */
export function randomDatum(draft: Draft, type: SqlType, short = true): Datum {
  switch (type.name) {
    case 'bool':
      return draft.dice.chance(0.5);
    case 'int2':
    case 'int4':
    case 'int8':
      return randomInteger(draft, type.name);
    case 'text':
      return randomText(draft, short);
  }
}

function randomInteger({ dice }: Draft, type: IntegerName): Int {
  if (dice.chance(0.95)) return dice.chance(0.7) ? dice.int(-5, 60) : dice.int(-30_000, 30_000);
  const edge =
    type === 'int8' && dice.chance(0.5) ? 2 ** dice.pick([31, 32, 53]) - 1 : maxInteger(type);
  const near = subtract(edge, dice.int(0, 1));
  return dice.chance(0.5) ? near : subtract(-1, near);
}

// prettier-ignore
const AWKWARD_TEXT = [
  '', ' ', '\t', '\n', '\r', '\\', '\\N', '\\.', '\n\\.\n', "'", '"', ',', ';', '|', '$$', 'NULL', ':v',
  '-- @crash', '/*', '<script>', 'é', 'žluť', '日本', '\u{1F600}', '\uFFFD', '\uFEFF', '\x01', '\x7f',
];

function randomText(draft: Draft, short: boolean): string {
  const { dice } = draft;
  const word = (): string =>
    times(dice.int(1, 4), () => String.fromCharCode(dice.int(97, 122))).join('');
  if (!short && draft.maybe('wideRows', 0.5)) {
    // A varlena header grows from one byte to four after 126 bytes of payload.
    const length = dice.chance(0.3) ? dice.near(126) : dice.int(200, 1500);
    return word().repeat(length).slice(0, length);
  }
  if (!draft.maybe('awkwardText', 0.4)) return word();
  return times(dice.int(1, 3), () => (dice.chance(0.7) ? dice.pick(AWKWARD_TEXT) : word())).join(
    '',
  );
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
    return asText(low ?? '') + (dice.chance(0.2) ? '' : `!${randomText(draft, true)}`);
  }
  const first = asInt(low ?? subtract(known, 500));
  const span = Number(subtract(asInt(high ?? add(known, 500)), first));
  return add(first, dice.chance(0.2) ? dice.pick([0, span - 1]) : dice.int(0, span - 1));
}

/** Up to `count` rising values, at which to cut a key's range into partitions. */
export function cutPoints({ dice }: Draft, type: SqlType, count: number): Datum[] {
  switch (type.name) {
    case 'bool':
      return [false, true];
    case 'text':
      return times(count, (at) => String.fromCharCode(98 + Math.floor(at / 3), 97 + (at % 3) * 9));
    case 'int2':
    case 'int4':
    case 'int8': {
      const stride = dice.pick([1, 5, 20, 20, 500]);
      const first = type.name === 'int8' && dice.chance(0.2) ? 2 ** 53 - 30 : dice.int(-5, 1);
      return times(count, (at) => add(first, at * stride));
    }
  }
}
