/** INSERT, from VALUES or from a query. */
import { SqlError } from '../errors.js';
import { fold } from '../expressions/fold.js';
import type { Scalar } from '../expressions/scalar.js';
import type { OperationOf } from '../language/operation.js';
import { type Catalog, type Table, positionOf } from './catalog.js';
import { coerce, printable } from './coerce.js';
import { defaultOf } from './defaults.js';
import { bindExpression } from './expression.js';
import { openTable } from './names.js';
import { apply } from './operators.js';
import type { Load } from './plan.js';
import { analyseQuery } from './query.js';
import { NO_ROW } from './scope.js';

/** The positions in `table` of a statement's column list, or of every column. */
export function targetPositions(table: Table, names: readonly string[] | undefined): number[] {
  if (names === undefined) return table.columns.map((_, position) => position);
  return names.map((name, at) => {
    const position = positionOf(table, name);
    if (names.indexOf(name) < at) throw new SqlError('duplicateColumn');
    return position;
  });
}

/** For each column of `table`, the source's field where `targets` has one, or else the default. */
export function fillColumns(table: Table, targets: readonly number[]): Scalar[] {
  return table.columns.map((column, position) => {
    const field = targets.indexOf(position);
    if (field < 0) return fold(defaultOf(column));
    return { kind: 'column', type: column.type, position: field };
  });
}

/** Without a column list, a row may stop short of the last columns. */
function checkWidth(width: number, targets: readonly number[], listed: boolean): void {
  if (width > targets.length || (listed && width < targets.length))
    throw new SqlError('syntaxError');
}

export function bindInsertValues(catalog: Catalog, insert: OperationOf<'insertValues'>): Load {
  const table = openTable(catalog, insert.table);
  const targets = targetPositions(table, insert.columns);
  const width = insert.rows[0]!.length;
  const analysed = insert.rows.map((row) => {
    const terms = row.map((item) => (item === 'default' ? item : bindExpression(item, NO_ROW)));
    if (row.length !== width) throw new SqlError('syntaxError');
    checkWidth(width, targets, insert.columns !== undefined);
    return terms.map((term, at) => {
      const column = table.columns[targets[at]!]!;
      return term === 'default' ? defaultOf(column) : coerce(term, column.type, 'assign');
    });
  });
  let supplied = targets.slice(0, width);
  if (analysed.length === 1) {
    // A lone row and its defaults form one list, which runs in table order.
    analysed[0] = completeRow(table, supplied, analysed[0]!);
    supplied = targetPositions(table, undefined);
  }
  const columns = fillColumns(table, supplied);
  const rows = analysed.map((row) => row.map(fold));
  return {
    kind: 'load',
    statement: 'insert',
    table,
    source: { kind: 'values', rows },
    columns,
    freeze: false,
  };
}

export function bindInsertSelect(catalog: Catalog, insert: OperationOf<'insertSelect'>): Load {
  const table = openTable(catalog, insert.table);
  const targets = targetPositions(table, insert.columns);
  const analysed = analyseQuery(catalog, insert.query);
  checkWidth(analysed.outputs.length, targets, insert.columns !== undefined);
  const supplied = targets.slice(0, analysed.outputs.length);
  const stored = analysed.outputs.map(({ term }, at) =>
    coerce(term, table.columns[supplied[at]!]!.type, 'assign'),
  );
  const load = { kind: 'load', statement: 'insert', table, freeze: false } as const;

  if (insert.query.orderBy === undefined && !analysed.aggregated) {
    // The planner merges such a query into the INSERT, so its outputs run in table order.
    const row = completeRow(table, supplied, stored);
    const columns = fillColumns(table, targetPositions(table, undefined));
    return { ...load, columns, source: { kind: 'query', query: analysed.plan(row) } };
  }
  // Any other query makes its rows first, and the casts and defaults come on top.
  const outputs = analysed.outputs.map(({ term }) => printable(term));
  const casts = analysed.outputs.map(({ term }, at): Scalar => {
    if (term.kind === 'unknown') return stored[at]!;
    const field: Scalar = { kind: 'column', type: outputs[at]!.type, position: at };
    return stored[at] === term ? field : apply('assign', stored[at]!.type, field);
  });
  const columns = completeRow(table, supplied, casts).map(fold);
  return { ...load, columns, source: { kind: 'query', query: analysed.plan(outputs) } };
}

/** The supplied values in table order, with defaults in the gaps. */
function completeRow(
  table: Table,
  supplied: readonly number[],
  values: readonly Scalar[],
): Scalar[] {
  return table.columns.map(
    (column, position) => values[supplied.indexOf(position)] ?? defaultOf(column),
  );
}
