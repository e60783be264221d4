/** The names and types of an INSERT, and what COPY shares with it. Whether the load is taken is for its `LoadRules`. */
import { SqlError, Unsupported } from '../errors.js';
import { fold, openSubqueries } from '../expressions/fold.js';
import { type Scalar, constant, seesOwnRows } from '../expressions/scalar.js';
import type { Insert } from '../language/insert.js';
import type { OperationOf } from '../language/operation.js';
import { has } from '../releases.js';
import { type Column, type Table, leavesOf, positionOf } from './catalog.js';
import { apply, coerce, printable } from './coerce.js';
import { checkHasArbiter, checkOnConflict } from './conflicts.js';
import { inDomain } from './domains.js';
import { bindExpression } from './expression.js';
import { openTable } from './names.js';
import type { InsertedItem, Load, LoadRules } from './plan.js';
import { type TargetChecks, analyseQuery } from './query.js';
import type { Context } from './scope.js';
import { newRowColumns, statementScope } from './statement-scope.js';
import { type Destination, checkOptionsOf, throughViews } from './through-views.js';

export type LoadContext = Context & { readonly rules: LoadRules };

interface Supplied extends Destination {
  /** Those of the supplied columns that take their defaults all the same. */
  readonly overridden?: readonly number[];
}

type Feed = Pick<Load, 'source' | 'columns'>;

/** The positions in `table` of a column list, or of every column. `check` sees each listed one. */
export function positionsOf(
  table: Table,
  names: readonly string[] | undefined,
  check?: (column: Column) => void,
): number[] {
  if (names === undefined) return table.columns.flatMap(({ dropped }, at) => (dropped ? [] : [at]));
  return names.map((name, at) => {
    const position = positionOf(table, name);
    check?.(table.columns[position]!);
    if (names.indexOf(name) < at) throw new SqlError('duplicateColumn');
    return position;
  });
}

/** The table's columns, from a source that has one field for each supplied column. */
export function fromFields(context: LoadContext, into: Supplied): Scalar[] {
  return completeRow(context, into, wholeRow(columnsOf(into))).map(fold);
}

/** Passes on each field of a source row that has these columns. */
export function wholeRow(columns: readonly Column[]): Scalar[] {
  return columns.map(({ type }, position) => ({ kind: 'column', type, position }));
}

function columnsOf({ table, positions }: Supplied): Column[] {
  return positions.map((position) => table.columns[position]!);
}

/** The supplied values in table order, with the omitted ones in the gaps. */
function completeRow(context: LoadContext, into: Supplied, values: readonly Scalar[]): Scalar[] {
  return into.table.columns.map((_, at) =>
    isSupplied(into, at) ? values[into.positions.indexOf(at)]! : omittedAt(context, into, at),
  );
}

function omittedAt({ catalog, rules }: LoadContext, into: Supplied, position: number): Scalar {
  return rules.omittedValue(catalog, into.defaults?.get(position) ?? into.table.columns[position]!);
}

function isSupplied({ positions, overridden }: Supplied, position: number): boolean {
  return positions.includes(position) && !overridden?.includes(position);
}

/** Asks the rules about each supplied column, in the table's order. */
function withOverridden(
  { rules }: LoadContext,
  into: Supplied,
  { overriding }: Insert,
  itemAt: (field: number) => InsertedItem,
): Supplied {
  const { table, positions } = into;
  const isTaken = (at: number): boolean =>
    rules.takesInserted(table, table.columns[at]!, itemAt(positions.indexOf(at)), overriding);
  const overridden = positions.toSorted((a, b) => a - b).filter((at) => !isTaken(at));
  return { ...into, overridden };
}

export function bindInsert(context: LoadContext, insert: Insert): Load {
  if (insert.table === context.firing?.trigger.newTable) throw new SqlError('featureNotSupported');
  const { catalog, rules } = context;
  const { onConflict } = insert;
  const table = openTable(catalog, insert.table);
  const into = throughViews(catalog, rules, {
    table,
    positions: positionsOf(table, insert.columns),
  });
  const checkOptions = checkOptionsOf(catalog, into);
  const isRemote =
    checkOptions.length > 0 && leavesOf(catalog, into.table).some(({ foreign }) => foreign);
  if (isRemote && !has(catalog, 'checkOptionSeesRemoteRow'))
    throw new Unsupported('before release 12, CHECK OPTION on a foreign table');
  const checks: TargetChecks = {
    afterAnalysis: () => onConflict && checkOnConflict(catalog, table, into.table, onConflict),
    afterPlanning: () => onConflict && checkHasArbiter(into.table, onConflict),
    atStart: () => rules.checkRelation(into.table, false),
  };
  const feed =
    insert.kind === 'insertValues'
      ? bindValues(context, into, insert, checks)
      : bindQuery(context, into, insert, checks);
  if (feed.source.kind === 'values') {
    checks.afterPlanning();
    openSubqueries(feed.source.rows.flat());
    checks.atStart();
  }
  const options = {
    ...(onConflict && { onConflict }),
    ...(checkOptions.length > 0 && { checkOptions }),
  };
  return {
    kind: 'load',
    statement: 'insert',
    table: into.table,
    ...feed,
    ...options,
    freeze: false,
  };
}

/** Without a column list, a row may stop short of the last columns. */
function narrowed(into: Supplied, width: number, listed: boolean): Supplied {
  const { positions } = into;
  if (width > positions.length || (listed && width < positions.length))
    throw new SqlError('syntaxError');
  return { ...into, positions: positions.slice(0, width) };
}

function bindValues(
  context: LoadContext,
  whole: Supplied,
  insert: OperationOf<'insertValues'>,
  checks: TargetChecks,
): Feed {
  const { table, positions } = whole;
  const scope = statementScope(context);
  const written = insert.rows.map((row) =>
    row.flatMap((item): Exclude<typeof item, 'new.*'>[] =>
      item === 'new.*' ? newRowColumns(context) : [item],
    ),
  );
  let into = whole;
  const rows = written.map((row) => {
    const terms = row.map((item) => (item === 'default' ? item : bindExpression(item, scope)));
    if (row.length !== written[0]!.length) throw new SqlError('syntaxError');
    into = narrowed(whole, row.length, insert.columns !== undefined);
    return terms.map((term, at) => {
      const column = table.columns[positions[at]!]!;
      if (term === 'default') return omittedAt(context, whole, positions[at]!);
      return inDomain(table, column, coerce(term, column.type, 'assign'));
    });
  });
  checks.afterAnalysis();
  const asDefault = rows.length === 1 ? 'default' : 'defaultAmongRows';
  into = withOverridden(context, into, insert, (at) =>
    written.some((row) => row[at] !== 'default') ? 'value' : asDefault,
  );
  // A lone row and its defaults form one list, which runs in table order.
  if (rows.length === 1) {
    const row = completeRow(context, into, rows[0]!).map(fold);
    return { source: { kind: 'values', rows: [row] }, columns: wholeRow(table.columns) };
  }
  const columns = fromFields(context, into);
  // An overridden column's items are still evaluated. Newer releases leave out its DEFAULTs.
  const isLeftOut = (row: number, at: number): boolean =>
    written[row]![at] === 'default' &&
    !isSupplied(into, positions[at]!) &&
    has(table, 'defaultForGeneratedInSeveralRows');
  const evaluated = rows.map((items, row) =>
    items.map((item, at) => (isLeftOut(row, at) ? constant(item.type, null) : fold(item))),
  );
  return { source: { kind: 'values', rows: evaluated }, columns };
}

function bindQuery(
  context: LoadContext,
  whole: Supplied,
  insert: OperationOf<'insertSelect'>,
  checks: TargetChecks,
): Feed {
  const { table } = whole;
  const analysed = analyseQuery(context, insert.query);
  const listed = narrowed(whole, analysed.outputs.length, insert.columns !== undefined);
  const supplied = columnsOf(listed);
  const stored = analysed.outputs.map(({ term }, at) => coerce(term, supplied[at]!.type, 'assign'));
  checks.afterAnalysis();
  const into = withOverridden(context, listed, insert, () => 'value');
  const inDomains = (values: readonly Scalar[]): Scalar[] =>
    values.map((value, at) => inDomain(table, supplied[at]!, value));

  const { from, orderBy } = insert.query;
  const selectsSeries = from?.kind === 'series' && from.inSelectList;
  if (!orderBy && !selectsSeries && !analysed.aggregated && !stored.some(seesOwnRows)) {
    // The planner merges such a query into the INSERT, so its outputs run in table order.
    const query = analysed.plan(completeRow(context, into, inDomains(stored)), checks);
    const defaults = [...query.outputs.keys()].filter((at) => !isSupplied(into, at));
    return { source: { kind: 'query', query, defaults }, columns: wholeRow(table.columns) };
  }
  // Any other query makes its rows first, and the casts and defaults come on top.
  const outputs = analysed.outputs.map(({ term }, at) => {
    const output = printable(term);
    if (isSupplied(into, into.positions[at]!) || !('args' in output)) return output;
    throw new Unsupported('OVERRIDING USER VALUE in place of what a sorted query computes');
  });
  const casts = analysed.outputs.map(({ term }, at): Scalar => {
    if (term.kind === 'unknown') return stored[at]!;
    const field: Scalar = { kind: 'column', type: outputs[at]!.type, position: at };
    return stored[at] === term ? field : apply('assign', stored[at]!.type, field);
  });
  const columns = completeRow(context, into, inDomains(casts)).map(fold);
  return { source: { kind: 'query', query: analysed.plan(outputs, checks) }, columns };
}
