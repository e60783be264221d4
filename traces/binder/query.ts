/** Binds a SELECT. */
import { isDeepStrictEqual } from 'node:util';
import { SqlError, Unsupported } from '../errors.js';
import { openSubqueries } from '../expressions/fold.js';
import {
  type Aggregate,
  type Query,
  type Scalar,
  type SortKey,
  seesOwnRows,
} from '../expressions/scalar.js';
import { type Expression, isCollated } from '../language/expression.js';
import {
  type Ordering,
  type Select,
  type SelectItem,
  isSeriesColumn,
  placesSeries,
} from '../language/select.js';
import { type Released, has } from '../releases.js';
import { fitsInteger } from '../values/integer.js';
import { type Domain, type Table, findColumn } from './catalog.js';
import { type Term, bindAggregate, settle, toCondition } from './coerce.js';
import { bindExpression, derivesCollation, mixesCollations, shapeOf } from './expression.js';
import { afterPlanning, foldQuery, scalarsOfQuery } from './fold-query.js';
import type { Context, Scope } from './scope.js';
import { aliasOf, bindFrom, newRowColumns, statementScope } from './statement-scope.js';

/** Minor releases disagree on the error past it. */
const MAX_OUTPUTS = 1664;

type Item = Extract<SelectItem, { kind: 'expression' }>;

export interface Output {
  readonly name: string;
  readonly value: Expression;
  term: Term;
  /** Set if it is just a column of a domain. */
  readonly domain?: Domain | undefined;
}

/** A SELECT with its names and types resolved, whose user has yet to settle the outputs' types. */
export interface AnalysedQuery {
  readonly outputs: readonly Output[];
  readonly aggregated: boolean;
  /** Whether this output's collation may be another than its type's own. */
  isCollated(output: Scalar): boolean;
  /** The query as a view keeps it. */
  readonly definition: NonNullable<Table['view']>;
  /**
   * Folds the constants, which PostgreSQL does only after it has analysed the whole statement.
   */
  plan(outputs: readonly Scalar[], checks?: TargetChecks): Query;
}

/** What an INSERT checks of its table, by the stage that raises each error. */
export interface TargetChecks {
  afterAnalysis(): void;
  /** The constants are folded, and nothing is open yet. */
  afterPlanning(): void;
  /** The subqueries are open, and the source is not. */
  atStart(): void;
}

export function analyseQuery(context: Context, select: Select): AnalysedQuery {
  if (!placesSeries(select)) throw new Unsupported('generate_series outside FROM');
  const { limit } = select;
  if (limit !== undefined && !select.orderBy) throw new Unsupported('LIMIT without ORDER BY');
  const outer = statementScope(context);
  const selectsSeries = select.from?.kind === 'series' && select.from.inSelectList === true;
  // The items before such a series have their errors first.
  for (const item of selectsSeries ? select.items : []) {
    if (item.kind === 'expression' && isSeriesColumn(item.value)) break;
    if (item.kind === 'expression') bindExpression(item.value, outer);
  }
  const from = bindFrom(context, select.from, outer);
  const reads = new Set<string>();
  const scope: Scope = {
    ...from.scope,
    column: (reference) => {
      reads.add(reference.name);
      return from.scope.column(reference);
    },
  };
  const aggregation = aggregationOver(scope);
  const items = select.items.flatMap((item) => {
    if (item.kind === 'expression') return [item];
    const { qualifier } = item;
    if (qualifier === undefined && select.from === undefined) throw new SqlError('syntaxError');
    const columns =
      qualifier === 'new' && context.firing
        ? newRowColumns(context)
        : from.names.map((name): Expression => ({
            kind: 'column',
            name,
            // Qualified, a column cannot be taken for a trigger's variable.
            qualifier: qualifier ?? aliasOf(select.from!),
          }));
    if (columns.length === 0) throw new SqlError('undefinedTable');
    return columns.map((value): Item => ({ kind: 'expression', value }));
  });
  // Such a literal no longer takes its type from the column that it goes into.
  if (items.some(({ value }) => value.kind === 'string' && value.collated)) {
    throw new Unsupported('COLLATE on a bare literal in a select list');
  }
  const source =
    select.from?.kind === 'table' ? context.catalog.tables.get(select.from.name) : undefined;
  const outputs = items.map(({ value, alias }): Output => ({
    name: alias ?? nameOf(value, scope) ?? '?column?',
    value,
    term: bindExpression(value, aggregation.scope),
    domain: source && value.kind === 'column' ? findColumn(source, value.name)?.domain : undefined,
  }));
  if (outputs.length > MAX_OUTPUTS) throw new Unsupported('a query of over 1,664 columns');
  const filters = [...(from.filters ?? [])];
  if (select.where) filters.push(toCondition(bindExpression(select.where, scope)));
  const orderBy = (select.orderBy ?? []).map((by) => bindOrdering(by, outputs, aggregation.scope));
  const aggregates = aggregation.finish();

  const plan = (settled: readonly Scalar[], checks?: TargetChecks): Query => {
    const written = { from: from.source, aggregates, outputs: settled, orderBy };
    const place = selectsSeries ? 'selectList' : from.selectsSeries ? 'view' : 'from';
    const query = {
      ...foldQuery(written, filters, place, scope),
      ...(limit !== undefined && { limit }),
    };
    // A WHERE that can never hold leaves the plan without a scan.
    const scans = query.where?.kind !== 'constant' || query.where.value === true;
    afterPlanning(query.where, () => {
      checks?.afterPlanning();
      openSubqueries(scalarsOfQuery(query));
      checks?.atStart();
      if (scans && from.unpopulated) throw new SqlError('notInPrerequisiteState');
    });
    return scans ? query : { ...query, from: { kind: 'nothing' } };
  };
  const definition = { query: { ...select, items }, reads: [...reads] };
  const collated = derivesCollation(context.catalog, select);
  const inputs = aggregates.map(({ argument }) => argument);
  const hasOwnCollation = (output: Scalar): boolean =>
    collated || mixesCollations([output, ...inputs]);
  const aggregated = aggregates.length > 0;
  return { outputs, aggregated, isCollated: hasOwnCollation, definition, plan };
}

function bindOrdering(ordering: Ordering, outputs: readonly Output[], scope: Scope): SortKey {
  const output = outputMeant(ordering.key, outputs, scope);
  const term = output?.term ?? bindExpression(ordering.key, scope);
  const key = term.kind === 'foreign' && term.typeName === 'numeric' ? term.as : settle(term);
  if (seesOwnRows(key)) throw new Unsupported('sorting by a volatile function');
  // Sorting by an unknown literal makes it text, whatever column it was meant for.
  if (output?.term.kind === 'unknown') output.term = key;
  const descending = ordering.descending === true;
  return { key, descending, nullsFirst: ordering.nulls ? ordering.nulls === 'first' : descending };
}

/** In ORDER BY, a number or a bare name means an output column before it means an expression. */
function outputMeant(
  key: Expression,
  outputs: readonly Output[],
  server: Released,
): Output | undefined {
  if (isCollated(key) || (key.kind === 'boolean' && !has(server, 'booleanLiterals')))
    return undefined;
  if (key.kind === 'integer' && fitsInteger('int4', Math.abs(Number(key.digits)))) {
    const output = outputs[Number(key.digits) - 1];
    if (output === undefined) throw new SqlError('invalidColumnReference');
    return output;
  }
  if (['integer', 'string', 'boolean', 'null'].includes(key.kind))
    throw new SqlError('syntaxError');
  if (key.kind !== 'column' || key.qualifier !== undefined) return undefined;
  const [first, ...others] = outputs.filter(({ name }) => name === key.name);
  const meaning = ({ term, value }: Output): unknown => [
    term,
    shapeOf(value, false),
    isCollated(value),
  ];
  if (others.some((other) => !isDeepStrictEqual(meaning(other), meaning(first!)))) {
    throw new SqlError('ambiguousColumn');
  }
  return first;
}

/** The name of the column that the expression makes, if it gives one. */
export function nameOf(expression: Expression, server: Released): string | undefined {
  if (expression.kind === 'boolean' && !has(server, 'booleanLiterals')) return 'bool';
  return ownName(expression) ?? (expression.kind === 'cast' ? expression.type.name : undefined);
}

function ownName(expression: Expression): string | undefined {
  if (expression.kind === 'cast') return ownName(expression.operand);
  if (expression.kind === 'rowCount') return 'count';
  if (expression.kind === 'leafName') return 'tableoid';
  if (expression.kind === 'triggerArgument') return 'tg_argv';
  return 'name' in expression ? expression.name : undefined;
}

/** Collects the aggregates of a select list. Each becomes a column of the aggregated row. */
function aggregationOver(rowScope: Scope): { scope: Scope; finish(): readonly Aggregate[] } {
  const aggregates: Aggregate[] = [];
  let readsPlainRow = false;
  const add: NonNullable<Scope['aggregate']> = (name, args) => {
    // An aggregate within this one is an error, but only once this one has been looked up.
    let nests = false;
    const aggregate: typeof add = (inner, innerArgs) => {
      nests = true;
      return add(inner, innerArgs);
    };
    const terms = args.map((arg) => bindExpression(arg, { ...rowScope, aggregate }));
    const { argument, type } = bindAggregate(name, terms, rowScope);
    if (nests) throw new SqlError('groupingError');
    if (seesOwnRows(argument)) throw new Unsupported('a volatile function inside an aggregate');
    const known = aggregates.findIndex((each) => isDeepStrictEqual(each, { name, argument }));
    const position = known >= 0 ? known : aggregates.push({ name, argument }) - 1;
    const result: Scalar = { kind: 'column', type, position };
    const isNumeric = name === 'sum' && argument.type.name === 'int8';
    return isNumeric ? { kind: 'foreign', typeName: 'numeric', as: result } : result;
  };
  const column: Scope['column'] = (reference) => {
    // A trigger's variables are the same for every row, so they may stand beside an aggregate.
    readsPlainRow ||= !rowScope.isVariable?.(reference);
    return rowScope.column(reference);
  };
  const leafName = (): Term => {
    readsPlainRow = true;
    return rowScope.leafName();
  };
  const finish = (): Aggregate[] => {
    if (aggregates.length > 0 && readsPlainRow) throw new SqlError('groupingError');
    return aggregates;
  };
  return { scope: { ...rowScope, column, leafName, aggregate: add }, finish };
}
