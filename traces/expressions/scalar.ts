/** Expressions after binding: typed, with columns as positions. Plain data, so a worker can take one. */
import type { SqlType } from '../values/type.js';
import type { Value } from '../values/value.js';

export type Arithmetic = '+' | '-' | '*' | '/' | '%';
export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=';

/** These give NULL when any argument is NULL. `assign` is the cast that storing a value applies. */
export type StrictFunction =
  | Arithmetic
  | Comparison
  | ('negate' | 'not' | '||' | 'length' | 'repeat' | 'md5' | 'cast' | 'assign');

export type Scalar = { readonly type: SqlType } & Readonly<
  | { kind: 'constant'; value: Value }
  | { kind: 'column'; position: number }
  | { kind: 'apply'; name: StrictFunction; args: readonly Scalar[] }
  | { kind: 'and' | 'or' | 'isNull'; args: readonly Scalar[] }
>;

export function constant(type: SqlType, value: Value): Scalar {
  return { kind: 'constant', type, value };
}

/** The scalar and everything inside it. */
export function partsOf(scalar: Scalar): Scalar[] {
  return 'args' in scalar ? [scalar, ...scalar.args.flatMap(partsOf)] : [scalar];
}

/** The row positions that these scalars read. A caller need not fill in the others. */
export function positionsRead(scalars: readonly Scalar[]): number[] {
  const parts = scalars.flatMap(partsOf);
  return [...new Set(parts.flatMap((part) => (part.kind === 'column' ? [part.position] : [])))];
}
