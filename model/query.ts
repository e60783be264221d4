/** What a SELECT returns. */
import { type Table, leavesOf, perTable } from '../traces/binder/catalog.js';
import type { Query, QuerySource } from '../traces/binder/plan.js';
import { Accumulator } from '../traces/expressions/aggregate.js';
import { evaluate } from '../traces/expressions/compile.js';
import { type Scalar, seesOwnRows } from '../traces/expressions/scalar.js';
import { seriesLimits } from '../traces/expressions/series.js';
import { compareSortKeys } from '../traces/expressions/sort.js';
import { quoteName } from '../traces/sql/quote.js';
import { add } from '../traces/values/arithmetic.js';
import type { Row } from '../traces/values/value.js';
import type { Execution } from './execution.js';
import { queryHazard } from './hazards.js';
import { limitRows } from './limits.js';
import { inLayoutOf } from './routing.js';

/** A row that is not worked out until it is wanted, so that its error comes in its turn. */
export type PendingRow = () => Row | undefined;

export function holds(run: Execution, condition: Scalar | undefined, row: Row): boolean {
  return condition === undefined || evaluate(condition, row, run) === true;
}

/** The result in groups. The groups are in order, and the rows within one are in no known order. */
export function* runQuery(run: Execution, query: Query): Generator<PendingRow[]> {
  const { from, where, outputs, aggregates, orderBy } = query;
  const values = (scalars: readonly Scalar[], row: Row): Row =>
    scalars.map((each) => evaluate(each, row, run));
  run.notes.suspect(queryHazard(run, query, scan(run, from)));

  if (aggregates.length > 0) {
    const accumulators = aggregates.map(({ name }) => new Accumulator(name));
    for (const row of scan(run, from)) {
      if (!holds(run, where, row)) continue;
      aggregates.forEach(({ argument }, at) => accumulators[at]!.add(evaluate(argument, row, run)));
    }
    yield [
      () =>
        values(
          outputs,
          accumulators.map(({ result }) => result),
        ),
    ];
  } else if (orderBy.length > 0) {
    const late = outputs.map(seesOwnRows);
    const sorted = [...scan(run, from)]
      .filter((row) => holds(run, where, row))
      .map((row) => {
        const early = outputs.map((output, at) => (late[at] ? null : evaluate(output, row, run)));
        const pending = (): Row =>
          early.map((value, at) => (late[at] ? evaluate(outputs[at]!, row, run) : value));
        return { pending, key: orderBy.map(({ key }) => evaluate(key, row, run)) };
      })
      .sort((a, b) => compareSortKeys(orderBy, a.key, b.key));
    let ties: PendingRow[] = [];
    for (const [at, { pending, key }] of sorted.entries()) {
      ties.push(pending);
      const next = sorted[at + 1];
      if (next !== undefined && compareSortKeys(orderBy, key, next.key) === 0) continue;
      yield ties;
      ties = [];
    }
  } else {
    const pending =
      (row: Row): PendingRow =>
      () =>
        holds(run, where, row) ? values(outputs, row) : undefined;
    if (from.kind === 'series') for (const row of scan(run, from)) yield [pending(row)];
    else yield [...scan(run, from)].map(pending);
  }
}

export function queryRows(run: Execution, query: Query): Row[][] {
  return Array.from(runQuery(run, query), (group) =>
    group.map((pending) => pending()).filter((row) => row !== undefined),
  );
}

export function* scan(run: Execution, from: QuerySource): Generator<Row> {
  switch (from.kind) {
    case 'nothing':
      return yield [];
    case 'transition':
      return yield* run.firing.transition;
    case 'series': {
      const { start, stop, step } = seriesLimits(from, run);
      limitRows(Math.floor((Number(stop) - Number(start)) / Number(step)) + 1, 'a series');
      for (let n = start; step > 0 ? n <= stop : n >= stop; n = add(n, step)) yield [n];
      return;
    }
    case 'table':
      for (const leaf of leavesOf(run.db.catalog, from.table)) {
        for (const row of run.snapshot.rows(leaf)) yield asScanned(from.table, leaf, row);
      }
  }
}

const printedName = perTable((table) => [quoteName(table.name)]);

/** A leaf's row as a query of `table` reads it. */
export function asScanned(table: Table, leaf: Table, row: Row): Row {
  return inLayoutOf(table, leaf, row).concat(printedName(leaf));
}
