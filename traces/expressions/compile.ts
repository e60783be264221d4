import type { Row, Value } from '../values/value.js';
import { implementationOf } from './functions.js';
import type { Scalar } from './scalar.js';

export type Evaluator = (row: Row) => Value;

/** Turns a scalar into closures, once per statement, so that each row costs only the calls. */
export function compile(scalar: Scalar): Evaluator {
  switch (scalar.kind) {
    case 'constant': {
      const { value } = scalar;
      return () => value;
    }
    case 'column': {
      const { position } = scalar;
      return (row) => row[position] ?? null;
    }
    case 'apply':
      return compileStrict(scalar);
    case 'and':
    case 'or':
      return connective(scalar.kind === 'or', scalar.args.map(compile));
    case 'isNull': {
      const operand = compile(scalar.args[0]!);
      return (row) => operand(row) === null;
    }
  }
}

const compiled = new WeakMap<Scalar, Evaluator>();

/** `compile` and call, for a caller that would rather not keep the evaluator. */
export function evaluate(scalar: Scalar, row: Row): Value {
  if (scalar.kind === 'constant') return scalar.value;
  let evaluator = compiled.get(scalar);
  if (evaluator === undefined) compiled.set(scalar, (evaluator = compile(scalar)));
  return evaluator(row);
}

function compileStrict({ name, args, type }: Extract<Scalar, { kind: 'apply' }>): Evaluator {
  const run = implementationOf(name, args[0]!.type, type);
  const first = compile(args[0]!);
  if (args.length === 1) {
    return (row) => {
      const a = first(row);
      return a === null ? null : run(a, a);
    };
  }
  const second = compile(args[1]!);
  return (row) => {
    // Both run even if the first is NULL, so that an error in the second is not lost.
    const a = first(row);
    const b = second(row);
    return a === null || b === null ? null : run(a, b);
  };
}

/** Three-valued AND or OR, which stops at the first `decisive` operand. */
function connective(decisive: boolean, operands: readonly Evaluator[]): Evaluator {
  return (row) => {
    let result: Value = !decisive;
    for (const operand of operands) {
      const value = operand(row);
      if (value === decisive) return decisive;
      if (value === null) result = null;
    }
    return result;
  };
}
