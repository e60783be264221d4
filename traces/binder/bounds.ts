/** Evaluates partition bounds and keeps siblings' bounds apart. Routing rows is not done here. */
import { SqlError, Unsupported } from '../errors.js';
import { evaluate } from '../expressions/compile.js';
import type { Scalar } from '../expressions/scalar.js';
import type { BoundDefinition, RangeLimit } from '../language/definition.js';
import { type Expression, isCollated, subexpressions } from '../language/expression.js';
import { type Released, has } from '../releases.js';
import { type DataType, compareValues } from '../values/data-type.js';
import { type SqlType, dataTypeOf } from '../values/type.js';
import type { Value } from '../values/value.js';
import { type Bound, type Limit, type Table, perTable } from './catalog.js';
import { coerce } from './coerce.js';
import { bindExpression } from './expression.js';
import { bindKeyPart } from './keys.js';
import { constantsOnly } from './scope.js';

/** A partitioned table's key, over its own layout. An expression in it may fail. */
export const partitionKeysOf: (parent: Table) => readonly Scalar[] = perTable((parent) =>
  parent.partitionBy!.columns.map((part) => bindKeyPart(parent, part)),
);

export function keyTypes(parent: Table): SqlType[] {
  return partitionKeysOf(parent).map(({ type }) => type);
}

export function keyDataTypes(parent: Table): DataType[] {
  return keyTypes(parent).map(dataTypeOf);
}

/** An older grammar takes only literals, so this comes first, even in a failed transaction. */
export function checkBoundSyntax(server: Released, definition: BoundDefinition): void {
  if (has(server, 'expressionsInBounds')) return;
  const limits = definition.kind === 'range' ? [...definition.from, ...definition.to] : [];
  const isLiteral = (limit: RangeLimit): boolean =>
    typeof limit === 'string' || ['null', 'boolean', 'integer', 'string'].includes(limit.kind);
  if (!(definition.kind === 'list' ? definition.values : limits).every(isLiteral))
    throw new Unsupported('before release 12, an expression as a partition bound');
}

export function bindBound(parent: Table, definition: BoundDefinition): Bound {
  if (parent.partitionBy === undefined) throw new SqlError('invalidObjectDefinition');
  const { strategy } = parent.partitionBy;
  const key = keyTypes(parent);
  if (definition.kind === 'default' ? strategy === 'hash' : strategy !== definition.kind) {
    throw new SqlError('invalidTableDefinition');
  }
  switch (definition.kind) {
    case 'default':
      return definition;
    case 'hash':
      if (definition.remainder >= definition.modulus) throw new SqlError('invalidTableDefinition');
      return definition;
    case 'list': {
      const type = dataTypeOf(key[0]!);
      const values = new Set(definition.values.map((value) => constantOf(value, key[0]!, parent)));
      return { kind: 'list', values: [...values].sort((a, b) => compareValues(type, a, b)) };
    }
    case 'range': {
      if (definition.from.length !== key.length || definition.to.length !== key.length) {
        throw new SqlError('invalidTableDefinition');
      }
      return {
        kind: 'range',
        from: bindLimits(definition.from, key, parent),
        to: bindLimits(definition.to, key, parent),
      };
    }
  }
}

function constantOf(expression: Expression, type: SqlType, server: Released): Value {
  // Releases disagree on whether it must match the key's.
  if (subexpressions(expression).some(isCollated))
    throw new Unsupported('COLLATE in a partition bound');
  const isWord = expression.kind === 'boolean' && !has(server, 'expressionsInBounds');
  const written: Expression = isWord
    ? { kind: 'string', value: String(expression.value) }
    : expression;
  return evaluate(coerce(bindExpression(written, constantsOnly(server)), type, 'assign'), []);
}

function bindLimits(
  written: readonly RangeLimit[],
  key: readonly SqlType[],
  server: Released,
): Limit[] {
  const limits = written.map((limit, at): Limit => {
    if (typeof limit === 'string') return { kind: limit };
    const value = constantOf(limit, key[at]!, server);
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

function compareLimits(
  key: readonly DataType[],
  left: readonly Limit[],
  right: readonly Limit[],
): number {
  for (const [at, a] of left.entries()) {
    const b = right[at]!;
    const order =
      a.kind === 'value' && b.kind === 'value'
        ? key[at]!.compare(a.value, b.value)
        : RANK[a.kind] - RANK[b.kind];
    if (order !== 0) return order;
  }
  return 0;
}

export function isEmpty(key: readonly DataType[], bound: Bound): boolean {
  return bound.kind === 'range' && compareLimits(key, bound.from, bound.to) >= 0;
}

/** What tells a list's values from each other. */
export function listedKeys(key: readonly DataType[], bound: Bound): Value[] {
  return bound.kind === 'list'
    ? bound.values.map((value) => (value === null ? null : key[0]!.key(value)))
    : [];
}

/** Whether two partitions of one table could not stand side by side. For two lists, see `listedKeys`. */
export function conflicts(key: readonly DataType[], a: Bound, b: Bound): boolean {
  if (a.kind === 'range' && b.kind === 'range') {
    return compareLimits(key, a.from, b.to) < 0 && compareLimits(key, b.from, a.to) < 0;
  }
  if (a.kind === 'hash' && b.kind === 'hash') {
    const [small, large] = a.modulus <= b.modulus ? [a, b] : [b, a];
    return (
      large.modulus % small.modulus !== 0 || large.remainder % small.modulus === small.remainder
    );
  }
  if (a.kind === 'list' && b.kind === 'list')
    throw new TypeError('lists are compared by their keys');
  return a.kind === b.kind;
}

/** The order in which PostgreSQL scans partitions. */
export function compareBounds(key: readonly DataType[], a: Bound, b: Bound): number {
  if (a.kind === 'range' && b.kind === 'range') return compareLimits(key, a.from, b.from);
  if (a.kind === 'list' && b.kind === 'list')
    return compareValues(key[0]!, a.values[0]!, b.values[0]!);
  if (a.kind === 'hash' && b.kind === 'hash')
    return a.modulus - b.modulus || a.remainder - b.remainder;
  return a.kind === 'default' ? 1 : -1;
}
