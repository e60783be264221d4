/** Random well-typed expression trees. */
import type { Expression } from '../language/expression.js';
import { BOOL, INT4, INT8, type SqlType, TEXT, isInteger } from '../values/type.js';
import type { Draft } from './draft.js';
import { binary, call, cast, column, int, literal, quoted, unary } from './syntax.js';
import { randomDatum, randomType } from './values.js';

export interface Place {
  readonly columns: readonly { readonly name: string; readonly type: SqlType }[];
  /** Whether an error may be risked here. Where the plan could skip one, it may not. */
  readonly fallible: boolean;
}

export const NO_COLUMNS: Place = { columns: [], fallible: true };

const COMPARISONS = ['=', '<>', '<', '<=', '>', '>='] as const;

/** An expression that can be stored as `type`. An integer one may have another width. */
export function randomExpression(
  draft: Draft,
  type: SqlType,
  place: Place,
  depth: number = draft.dice.int(0, 3),
): Expression {
  if (depth === 0) return leaf(draft, type, place);
  if (isInteger(type.name)) return integer(draft, type, place, depth - 1);
  return type.name === 'bool' ? condition(draft, place, depth - 1) : text(draft, place, depth - 1);
}

function leaf(draft: Draft, type: SqlType, place: Place): Expression {
  const { dice } = draft;
  const fitting = place.columns.filter(
    (other) =>
      other.type.name === type.name || (isInteger(other.type.name) && isInteger(type.name)),
  );
  if (fitting.length > 0 && dice.chance(0.75)) return column(dice.pick(fitting).name);
  if (dice.chance(0.03)) return cast({ kind: 'null' }, type);
  const value = literal(type, randomDatum(draft, type));
  return dice.chance(0.15) ? cast(value, type) : value;
}

function integer(draft: Draft, type: SqlType, place: Place, depth: number): Expression {
  const { dice } = draft;
  const any = (of: SqlType = type): Expression => randomExpression(draft, of, place, depth);
  // Remainders are small enough that no sum or product of two overflows.
  const small = (): Expression => binary(any(), '%', int(dice.pick([2, 3, 7, 10, 100])));
  return dice.oneOf(
    [3, small],
    [2, () => binary(any(), '/', int(dice.int(1, 9)))],
    [
      3,
      () =>
        binary(
          small(),
          dice.pick(['+', '-', '*']),
          dice.chance(0.5) ? small() : int(dice.int(-9, 9)),
        ),
    ],
    [1, () => unary('negate', small())],
    [1, () => cast(any(), INT8)],
    [1, () => cast(small(), type)],
    [1, () => call('length', any(TEXT))],
    [0.5, () => cast(any(BOOL), INT4)],
    [place.fallible ? 3 : 0, () => binary(any(), dice.pick(['+', '-', '*', '/', '%']), any())],
    [place.fallible ? 0.5 : 0, () => cast(cast(any(), TEXT), type)],
  );
}

function text(draft: Draft, place: Place, depth: number): Expression {
  const { dice } = draft;
  const any = (of: SqlType = TEXT): Expression => randomExpression(draft, of, place, depth);
  const count = (): Expression => cast(binary(any(INT4), '%', int(dice.pick([3, 5, 40]))), INT4);
  return dice.oneOf(
    [3, () => binary(any(), '||', any(dice.chance(0.5) ? TEXT : randomType(draft)))],
    [1, () => binary(any(randomType(draft)), '||', any())],
    [2, () => cast(any(randomType(draft)), TEXT)],
    [1, () => call('md5', any())],
    [1, () => call('repeat', quoted(dice.pick(['x', 'ab', 'é'])), count())],
    [draft.weight('wideRows', 2), () => call('repeat', call('md5', any()), int(dice.int(3, 20)))],
  );
}

function condition(draft: Draft, place: Place, depth: number): Expression {
  const { dice } = draft;
  const own = place.columns.length > 0 && dice.chance(0.8);
  const type = own ? dice.pick(place.columns).type : randomType(draft);
  const any = (of: SqlType = type): Expression => randomExpression(draft, of, place, depth);
  const safe = (): Expression =>
    randomExpression(draft, BOOL, { ...place, fallible: false }, Math.max(1, depth));
  return dice.oneOf(
    [6, () => binary(any(), dice.pick(COMPARISONS), any())],
    [1, () => unary(dice.pick(['isNull', 'isNotNull', 'isNotNull']), any())],
    [1, () => unary('not', any(BOOL))],
    [0.5, () => cast(cast(binary(any(INT4), '%', int(2)), INT4), BOOL)],
    [depth > 0 ? 4 : 0, () => binary(safe(), dice.pick(['and', 'or', 'or']), safe())],
  );
}

export function randomCondition(draft: Draft, place: Place): Expression {
  return condition(draft, place, draft.dice.int(0, 2));
}
