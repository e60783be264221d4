/** Picks the operator or function that fits its arguments' types. */
import { SqlError, Unsupported } from '../errors.js';
import type { Arithmetic, Comparison, Scalar, StrictFunction } from '../expressions/scalar.js';
import { BOOL, INT4, LAYOUT, type SqlType, TEXT, isInteger } from '../values/type.js';
import { type Term, coerce, settle } from './coerce.js';

export function apply(name: StrictFunction, type: SqlType, ...args: Scalar[]): Scalar {
  return { kind: 'apply', name, type, args };
}

function typeOf(term: Term): SqlType | undefined {
  return term.kind === 'unknown' ? undefined : settle(term).type;
}

export function widerInteger(a: SqlType, b: SqlType): SqlType {
  return LAYOUT[a.name].widthBytes >= LAYOUT[b.name].widthBytes ? a : b;
}

export function bindArithmetic(name: Arithmetic, left: Term, right: Term): Scalar {
  const a = typeOf(left) ?? typeOf(right);
  const b = typeOf(right) ?? a;
  if (a === undefined || b === undefined) throw new SqlError('ambiguousFunction');
  if (isInteger(a.name) && isInteger(b.name)) {
    return apply(name, widerInteger(a, b), settle(left, a), settle(right, b));
  }
  // An unknown literal can select an operator of a type outside the language, such as jsonb - text.
  if (left.kind === 'unknown' && name === '-') throw new Unsupported(`a literal - ${b.name}`);
  throw new SqlError('undefinedFunction');
}

export function bindNegation(operand: Term): Scalar {
  const type = typeOf(operand);
  if (type === undefined) throw new SqlError('ambiguousFunction');
  if (!isInteger(type.name)) throw new SqlError('undefinedFunction');
  return apply('negate', type, settle(operand));
}

export function bindComparison(name: Comparison, left: Term, right: Term): Scalar {
  const a = settle(left, typeOf(right));
  const b = settle(right, a.type);
  const comparable =
    a.type.name === b.type.name || [a, b].every(({ type }) => isInteger(type.name));
  if (!comparable) throw new SqlError('undefinedFunction');
  return apply(name, BOOL, a, b);
}

export function bindConcatenation(left: Term, right: Term): Scalar {
  const isText = (term: Term): boolean =>
    term.kind !== 'foreign' && settle(term).type.name === 'text';
  if (!isText(left) && !isText(right)) throw new SqlError('undefinedFunction');
  return apply('||', TEXT, coerce(left, TEXT, 'cast'), coerce(right, TEXT, 'cast'));
}

export function bindFunction(name: 'length' | 'repeat' | 'md5', args: readonly Term[]): Scalar {
  const [first, second] = args;
  if (first === undefined || args.length !== (name === 'repeat' ? 2 : 1)) {
    if (name === 'length' && args.length === 2) throw new Unsupported('length with an encoding');
    throw new SqlError('undefinedFunction');
  }
  const text = settle(first);
  if (text.type.name !== 'text') throw new SqlError('undefinedFunction');
  if (second === undefined) return apply(name, name === 'length' ? INT4 : TEXT, text);
  const count = settle(second, INT4);
  if (count.type.name !== 'int2' && count.type.name !== 'int4') {
    throw new SqlError('undefinedFunction');
  }
  return apply(name, TEXT, text, count);
}
