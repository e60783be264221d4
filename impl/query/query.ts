/**
 * A query is a chain of row sources. Only aggregating and sorting hold rows back.
 *
 *   scan or series -> filter -> aggregate -> project -> sort
 */
import type { Aggregate, Query } from '../../traces/binder/plan.js';
import { Accumulator } from '../../traces/expressions/aggregate.js';
import { type Scalar, positionsRead } from '../../traces/expressions/scalar.js';
import { compareSortKeys } from '../../traces/expressions/sort.js';
import type { TextRow } from '../../traces/language/outcome.js';
import { printValue } from '../../traces/values/text-form.js';
import type { Row } from '../../traces/values/value.js';
import type { View } from '../view.js';
import { Filter } from './filter.js';
import { ListedRows } from './listed.js';
import { project } from './projection.js';
import { TableScan } from './scan.js';
import { openSeries } from './series.js';
import { type RowSource, forEachRow } from './source.js';

export function openQuery(view: View, query: Query): RowSource {
  const { where, aggregates, outputs, orderBy } = query;
  let rows = openFrom(view, query);
  if (where !== undefined) rows = new Filter(rows, where);
  if (aggregates.length > 0) rows = new ListedRows(aggregates.length, aggregated(rows, aggregates));
  if (orderBy.length === 0) return project(rows, outputs);
  return new ListedRows(outputs.length, sorted(rows, query));
}

/** The query's answer as a client sees it. */
export function selectRows(view: View, query: Query): TextRow[] {
  const rows: TextRow[] = [];
  forEachDecoded(openQuery(view, query), (row) => {
    rows.push(query.outputs.map(({ type }, i) => printValue(type, row[i] ?? null)));
  });
  return rows;
}

function openFrom(view: View, query: Query): RowSource {
  const { from } = query;
  switch (from.kind) {
    case 'nothing':
      return new ListedRows(0, [[]]);
    case 'series':
      return openSeries(from.start, from.stop, from.step);
    case 'table':
      return new TableScan(view, from.table, positionsRead(scalarsOverSource(query)));
  }
}

function scalarsOverSource({ where, aggregates, outputs, orderBy }: Query): Scalar[] {
  const afterWhere =
    aggregates.length > 0
      ? aggregates.map(({ argument }) => argument)
      : [...outputs, ...orderBy.map(({ key }) => key)];
  return where === undefined ? afterWhere : [where, ...afterWhere];
}

function* aggregated(input: RowSource, aggregates: readonly Aggregate[]): Generator<Row> {
  const accumulators = aggregates.map(({ name }) => new Accumulator(name));
  const inputs = aggregates.map(({ argument }) => argument);
  forEachDecoded(project(input, inputs), (row) => {
    for (let i = 0; i < accumulators.length; i++) accumulators[i]!.add(row[i] ?? null);
  });
  yield accumulators.map(({ result }) => result);
}

function* sorted(input: RowSource, { outputs, orderBy }: Query): Generator<Row> {
  const entries: { output: Row; keys: Row }[] = [];
  forEachDecoded(project(input, [...outputs, ...orderBy.map(({ key }) => key)]), (row) => {
    entries.push({ output: row.slice(0, outputs.length), keys: row.slice(outputs.length) });
  });
  entries.sort((a, b) => compareSortKeys(orderBy, a.keys, b.keys));
  for (const { output } of entries) yield output;
}

function forEachDecoded(source: RowSource, visit: (reusedRow: Row) => void): void {
  const { row } = source;
  const stored = row.storedAmong([...row.values.keys()]);
  forEachRow(source, () => {
    row.decode(stored);
    visit(row.values);
  });
}
