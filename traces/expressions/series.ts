import type { QuerySource } from '../binder/plan.js';
import { SqlError } from '../errors.js';
import { type Int, asInt } from '../values/value.js';
import { evaluate } from './compile.js';
import type { Environment } from './scalar.js';

/** Evaluates generate_series's arguments. `stop` is included, and a NULL makes the series empty. */
export function seriesLimits(
  series: Extract<QuerySource, { kind: 'series' }>,
  environment: Environment,
): { start: Int; stop: Int; step: Int } {
  const values = series.args.map((argument) => evaluate(argument, [], environment));
  if (values.includes(null)) return { start: 1, stop: 0, step: 1 };
  const [start, stop, step = 1] = values.map(asInt);
  if (step === 0) throw new SqlError('invalidParameter');
  return { start: start!, stop: stop!, step };
}
