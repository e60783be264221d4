/** Evaluates partition bounds and keeps siblings' bounds apart. Routing rows is not done here. */
import { SqlError } from '../errors.js';
import { compile } from '../expressions/compile.js';
import type { BoundDefinition, RangeLimit } from '../language/definition.js';
import type { Expression } from '../language/expression.js';
import type { SqlType } from '../values/type.js';
import { type Value, compareDatums } from '../values/value.js';
import type { Bound, Limit } from './catalog.js';
import { coerce } from './coerce.js';
import { bindExpression } from './expression.js';
import { emptyScope } from './scope.js';

export function bindBound(definition: BoundDefinition, key: readonly SqlType[]): Bound {
  if (definition.kind === 'default') return definition;
  if (definition.from.length !== key.length || definition.to.length !== key.length) {
    throw new SqlError('invalidTableDefinition');
  }
  const from = bindLimits(definition.from, key);
  const to = bindLimits(definition.to, key);
  if (compareLimits(from, to) >= 0) throw new SqlError('invalidObjectDefinition');
  return { kind: 'range', from, to };
}

function evaluate(expression: Expression, type: SqlType): Value {
  const term = bindExpression(expression, emptyScope('featureNotSupported'));
  return compile(coerce(term, type, 'assign'))([]);
}

function bindLimits(written: readonly RangeLimit[], key: readonly SqlType[]): Limit[] {
  const limits = written.map((limit, at): Limit => {
    if (typeof limit === 'string') return { kind: limit };
    const value = evaluate(limit, key[at]!);
    if (value === null) throw new SqlError('invalidObjectDefinition');
    return { kind: 'value', value };
  });
  const changesAfterInfinity = limits.some(
    (limit, at) => limit.kind !== 'value' && (limits[at + 1] ?? limit).kind !== limit.kind,
  );
  if (changesAfterInfinity) throw new SqlError('datatypeMismatch');
  return limits;
}

const RANK = { minvalue: 0, value: 1, maxvalue: 2 };

function compareLimits(left: readonly Limit[], right: readonly Limit[]): number {
  for (const [at, a] of left.entries()) {
    const b = right[at]!;
    const order =
      a.kind === 'value' && b.kind === 'value'
        ? compareDatums(a.value, b.value)
        : RANK[a.kind] - RANK[b.kind];
    if (order !== 0) return order;
  }
  return 0;
}

export function conflicts(a: Bound, b: Bound): boolean {
  if (a.kind === 'default' || b.kind === 'default') return a.kind === b.kind;
  return compareLimits(a.from, b.to) < 0 && compareLimits(b.from, a.to) < 0;
}

/** The order in which PostgreSQL scans partitions. */
export function compareBounds(a: Bound, b: Bound): number {
  if (a.kind === 'default' || b.kind === 'default') return a.kind === 'default' ? 1 : -1;
  return compareLimits(a.from, b.from);
}
