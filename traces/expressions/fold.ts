import { SqlError } from '../errors.js';
import { isArray, isString, isTemporal } from '../values/type.js';
import { NO_DATABASE, compile } from './compile.js';
import { type Scalar, constant, partsOf, partsOfAll } from './scalar.js';

/**
 * Evaluates the constant parts of a scalar, as PostgreSQL's planner does. This is visible: an error
 * in a constant comes before the first row, even when there are no rows.
 */
export function fold(scalar: Scalar): Scalar {
  return foldWith(scalar, () => {});
}

/** Calls `onColumn` for each column, in the order in which the planner meets them. */
export function foldWith(scalar: Scalar, onColumn: (position: number) => void): Scalar {
  if (scalar.kind === 'column') onColumn(scalar.position);
  if (scalar.kind === 'rowCount' && scalar.broken) throw new SqlError(scalar.broken);
  if (!('args' in scalar)) return scalar;
  const args: Scalar[] = [];
  for (const unfolded of scalar.args) {
    const arg = foldWith(unfolded, onColumn);
    const decides = scalar.kind === 'or' || (scalar.kind === 'and' ? false : undefined);
    if (arg.kind === 'constant' && arg.value === decides) return arg;
    args.push(arg);
  }
  const hasNull = args.some((arg) => arg.kind === 'constant' && arg.value === null);
  if (scalar.kind === 'apply' && hasNull) return constant(scalar.type, null);
  const folded = { ...scalar, args };
  if (scalar.kind === 'inDomain' || dependsOnDateStyle(scalar) || !args.every(isKnownToPlanner))
    return folded;
  return constant(scalar.type, compile(folded)([], NO_DATABASE));
}

export function isKnownToPlanner(scalar: Scalar): boolean {
  return scalar.kind === 'constant' && !scalar.parameter;
}

/** For an estimate, the planner also evaluates the constant parts that `fold` has left. */
export function estimate(scalar: Scalar): void {
  if (!('args' in scalar)) return;
  if (partsOf(scalar).every((part) => 'args' in part || isKnownToPlanner(part)))
    compile(scalar)([], NO_DATABASE);
  else scalar.args.forEach(estimate);
}

/** The subqueries that folding has left are planned, and their tables opened, before any row. */
export function openSubqueries(scalars: readonly Scalar[]): void {
  for (const part of partsOfAll(scalars)) {
    if (part.kind === 'rowCount' && part.failsWhenOpened) throw new SqlError(part.failsWhenOpened);
  }
}

/** Casts between dates and text follow a setting, so PostgreSQL does not count them as immutable. */
export function dependsOnDateStyle(scalar: Scalar): boolean {
  if (scalar.kind !== 'apply' || (scalar.name !== 'cast' && scalar.name !== 'assign')) return false;
  const names = [scalar.type.name, scalar.args[0]!.type.name];
  // So does every array's text, whatever its elements are.
  return (names.some(isTemporal) || names.some(isArray)) && names.some(isString);
}
