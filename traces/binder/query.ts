/** Binds a SELECT. */
import { isDeepStrictEqual } from 'node:util';
import { SqlError } from '../errors.js';
import { fold } from '../expressions/fold.js';
import type { Scalar } from '../expressions/scalar.js';
import type { Expression } from '../language/expression.js';
import type { Ordering, Select } from '../language/select.js';
import { fitsInteger } from '../values/integer.js';
import { Aggregation } from './aggregation.js';
import type { Catalog } from './catalog.js';
import { type Term, printable, settle, toCondition } from './coerce.js';
import { bindExpression } from './expression.js';
import { bindFrom } from './from.js';
import type { Query, SortKey } from './plan.js';
import type { Scope } from './scope.js';

export interface Output {
  readonly name: string;
  term: Term;
}

/** A SELECT with its names and types resolved, whose user has yet to settle the outputs' types. */
export interface AnalysedQuery {
  readonly outputs: readonly Output[];
  readonly aggregated: boolean;
  /** Folds the constants, which PostgreSQL does only after it has analysed the whole statement. */
  plan(outputs: readonly Scalar[]): Query;
}

export function analyseQuery(catalog: Catalog, select: Select): AnalysedQuery {
  const from = bindFrom(catalog, select.from);
  const aggregation = new Aggregation(from.scope);
  const outputs = select.items.flatMap((item): Output[] => {
    if (item.kind === 'expression') {
      const term = bindExpression(item.value, aggregation.scope);
      return [{ name: item.alias ?? nameOf(item.value) ?? '?column?', term }];
    }
    if (select.from === undefined) throw new SqlError('syntaxError');
    return from.names.map((name) => ({
      name,
      term: aggregation.scope.column({ kind: 'column', name }),
    }));
  });
  const where = select.where && toCondition(bindExpression(select.where, from.scope));
  const orderBy = (select.orderBy ?? []).map((by) => bindOrdering(by, outputs, aggregation.scope));
  const aggregates = aggregation.finish();

  return {
    outputs,
    aggregated: aggregates.length > 0,
    plan: (settled) => ({
      from: from.plan(),
      aggregates: aggregates.map(({ name, argument }) => ({ name, argument: fold(argument) })),
      outputs: settled.map(fold),
      orderBy: orderBy.map((by) => ({ ...by, key: fold(by.key) })),
      ...(where && { where: fold(where) }),
    }),
  };
}

/** A SELECT whose rows go to the client, which can take values of any type. */
export function bindSelect(catalog: Catalog, select: Select): Query {
  const query = analyseQuery(catalog, select);
  return query.plan(query.outputs.map(({ term }) => printable(term)));
}

function bindOrdering(ordering: Ordering, outputs: readonly Output[], scope: Scope): SortKey {
  const output = outputMeant(ordering.key, outputs);
  const term = output?.term ?? bindExpression(ordering.key, scope);
  const key = term.kind === 'foreign' && term.typeName === 'numeric' ? term.as : settle(term);
  // Sorting by an unknown literal makes it text, whatever column it was meant for.
  if (output?.term.kind === 'unknown') output.term = key;
  const descending = ordering.descending === true;
  return { key, descending, nullsFirst: ordering.nulls ? ordering.nulls === 'first' : descending };
}

/** In ORDER BY, a number or a bare name means an output column before it means an expression. */
function outputMeant(key: Expression, outputs: readonly Output[]): Output | undefined {
  if (key.kind === 'integer' && fitsInteger('int4', Math.abs(Number(key.digits)))) {
    const output = outputs[Number(key.digits) - 1];
    if (output === undefined) throw new SqlError('invalidColumnReference');
    return output;
  }
  if (['integer', 'string', 'boolean', 'null'].includes(key.kind))
    throw new SqlError('syntaxError');
  if (key.kind !== 'column' || key.qualifier !== undefined) return undefined;
  const [first, ...others] = outputs.filter(({ name }) => name === key.name);
  if (others.some(({ term }) => !isDeepStrictEqual(term, first?.term))) {
    throw new SqlError('ambiguousColumn');
  }
  return first;
}

function nameOf(expression: Expression): string | undefined {
  if (expression.kind !== 'cast') return ownName(expression);
  return ownName(expression) ?? expression.type.name;
}

function ownName(expression: Expression): string | undefined {
  switch (expression.kind) {
    case 'column':
    case 'call':
      return expression.name;
    case 'leafName':
      return 'tableoid';
    case 'cast':
      return ownName(expression.operand);
    default:
      return undefined;
  }
}
