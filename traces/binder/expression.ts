/** Resolves the names and types in an expression. Constants are folded later, as in PostgreSQL. */
import { isDeepStrictEqual } from 'node:util';
import { SqlError, Unsupported } from '../errors.js';
import { type Scalar, constant, partsOf, partsOfAll } from '../expressions/scalar.js';
import {
  type Expression,
  type Operator,
  type UnaryOperator,
  isCollated,
  operandsOf,
} from '../language/expression.js';
import { type Select, expressionsOf } from '../language/select.js';
import { type Released, has, releaseOf } from '../releases.js';
import { fitsInteger } from '../values/integer.js';
import { BOOL, INT4, INT8, type SqlType, isString } from '../values/type.js';
import { canonicalInt } from '../values/value.js';
import type { Catalog } from './catalog.js';
import {
  type Term,
  apply,
  bindAggregate,
  bindArithmetic,
  bindComparison,
  bindConcatenation,
  bindFunction,
  bindNegation,
  coerce,
  printable,
  settle,
  toCondition,
} from './coerce.js';
import type { Scope } from './scope.js';

export const ELSEWHERE = "outside a default or COPY's WHERE";

export function bindExpression(expression: Expression, scope: Scope): Term {
  const term = bindUncollated(expression, scope);
  if (isCollated(expression)) checkCollatable(settle(term).type, scope);
  return term;
}

function bindUncollated(expression: Expression, scope: Scope): Term {
  switch (expression.kind) {
    case 'null':
      return { kind: 'unknown', text: null };
    case 'string':
      return { kind: 'unknown', text: expression.value, ...releaseOf(scope) };
    case 'boolean':
      return constant(BOOL, expression.value);
    case 'integer':
      return bindInteger(expression.digits);
    case 'column':
      return scope.column(expression);
    case 'leafName':
      return scope.leafName();
    case 'rowCount':
      return scope.rowCount(expression.table);
    case 'userCall':
      if (!expression.args) return scope.userCall(expression.name);
      if (!scope.callWith) throw new Unsupported(`the function ${expression.name} ${ELSEWHERE}`);
      return scope.callWith(
        expression.name,
        expression.args.map((arg) => bindExpression(arg, scope)),
      );
    case 'nextval':
      if (!scope.nextval) throw new Unsupported(`nextval ${ELSEWHERE}`);
      return scope.nextval(expression.sequence);
    case 'triggerArgument':
      if (!scope.triggerArgument) throw new Unsupported("TG_ARGV outside a trigger's function");
      return scope.triggerArgument(expression.position);
    case 'unary':
      return bindUnary(expression.operator, bindExpression(expression.operand, scope));
    case 'binary':
      return bindBinary(expression.operator, expression.left, expression.right, scope);
    case 'cast':
      return coerce(bindExpression(expression.operand, scope), expression.type, 'cast', scope);
    case 'call': {
      const { name, args } = expression;
      const bindArgs = (): Term[] => args.map((arg) => bindExpression(arg, scope));
      if (name === 'length' || name === 'repeat' || name === 'md5') {
        return bindFunction(name, bindArgs(), scope);
      }
      if (scope.aggregate !== undefined) return scope.aggregate(name, args);
      bindAggregate(name, bindArgs(), scope);
      throw new SqlError('groupingError');
    }
  }
}

function bindInteger(digits: string): Term {
  const value = canonicalInt(BigInt(digits));
  const scalar = constant(fitsInteger('int4', value) ? INT4 : INT8, value);
  return fitsInteger('int8', value) ? scalar : { kind: 'foreign', typeName: 'numeric', as: scalar };
}

function bindUnary(operator: UnaryOperator, operand: Term): Term {
  switch (operator) {
    case 'negate':
      return bindNegation(operand);
    case 'not':
      return apply('not', BOOL, toCondition(operand));
    case 'isNull':
      return { kind: 'isNull', type: BOOL, args: [printable(operand)] };
    case 'isNotNull':
      return bindUnary('not', bindUnary('isNull', operand));
  }
}

function bindBinary(operator: Operator, left: Expression, right: Expression, scope: Scope): Term {
  if (operator === 'and' || operator === 'or') {
    const args = [left, right].map((side) => toCondition(bindExpression(side, scope)));
    return { kind: operator, type: BOOL, args };
  }
  const a = bindExpression(left, scope);
  const b = bindExpression(right, scope);
  switch (operator) {
    case '+':
    case '-':
    case '*':
    case '/':
    case '%':
      return bindArithmetic(operator, a, b);
    case '||':
      return bindConcatenation(a, b);
    default:
      return bindComparison(operator, a, b, scope);
  }
}

/**
 * COLLATE "C" changes no order, since the database's default sorts by bytes too. PostgreSQL still
 * tells the two apart when it matches a partition with its parent, so such matches are left out.
 */
export function checkCollatable(type: SqlType, server: Released): void {
  if (type.name === 'name' && !has(server, 'nameComparesWithText'))
    throw new Unsupported('before release 12, COLLATE on a name');
  if (!isString(type.name)) throw new Unsupported('COLLATE on anything but a string');
}

/** Whether the query's strings may carry an explicit collation into the columns made from them. */
export function derivesCollation(catalog: Catalog, select: Select): boolean {
  const source = select.from?.kind === 'table' ? catalog.tables.get(select.from.name) : undefined;
  const columns = source?.columns ?? [];
  return columns.some(({ collation }) => collation) || expressionsOf(select).some(isCollated);
}

/** A `name` is collated as "C" and other strings by the default. A value made from one kind keeps its collation as the other. */
export function mixesCollations(scalars: readonly Scalar[]): boolean {
  const types = partsOfAll(scalars).map(({ type }) => type.name);
  return types.includes('name') && (types.includes('text') || types.includes('varchar'));
}

/**
 * Whether a partition's CHECK or generated column is the same as its parent's. PostgreSQL compares
 * them as it has parsed them, so `a > +0` is not `a > 0`, and `NOT a IS NULL` is not `a IS NOT NULL`.
 */
export function isSameExpression(
  a: Expression,
  b: Expression,
  bind: (each: Expression) => Scalar,
): boolean {
  const agree = (view: (each: Expression) => unknown): boolean =>
    isDeepStrictEqual(view(a), view(b));
  const constants = (each: Expression): unknown =>
    partsOf(bind(each)).flatMap((part) => (part.kind === 'constant' ? [part.value] : []));
  if (!agree((each) => shapeOf(each, false)) || !agree(constants)) return false;
  if (agree((each) => shapeOf(each, true)) && agree(bind)) return true;
  // Which of these count depends on the operators and casts that the server picks.
  throw new Unsupported(
    "a partition's expression that differs from its parent's only in casts or COLLATE",
  );
}

/** The expression without its qualifiers and the values of its literals. */
export function shapeOf(expression: Expression, withCasts: boolean): unknown {
  const collated = withCasts && isCollated(expression);
  const operands = operandsOf(expression).map((each) => shapeOf(each, withCasts));
  if (expression.kind === 'cast') {
    // The cast of a quoted literal only gives it its type.
    const typesLiteral = expression.operand.kind === 'string' && !collated;
    return withCasts && !typesLiteral ? [expression.type, collated, operands] : operands[0];
  }
  const word =
    'operator' in expression ? expression.operator : 'name' in expression && expression.name;
  return [word, collated, operands];
}
