/** What a SELECT returns. */
import { leavesOf } from '../traces/binder/catalog.js';
import type { Query, QuerySource } from '../traces/binder/plan.js';
import { Accumulator } from '../traces/expressions/aggregate.js';
import { evaluate } from '../traces/expressions/compile.js';
import { compareSortKeys } from '../traces/expressions/sort.js';
import { quoteName } from '../traces/sql/quote.js';
import { add } from '../traces/values/arithmetic.js';
import type { Row } from '../traces/values/value.js';
import type { Database } from './database.js';

/** A row that is not worked out until it is wanted, so that its error comes in its turn. */
export type PendingRow = () => Row | undefined;

/** The result in groups. The groups are in order, and the rows within one are in no known order. */
export function* runQuery(db: Database, query: Query): Generator<PendingRow[]> {
  const passes = (row: Row): boolean => !query.where || evaluate(query.where, row) === true;
  const output = (row: Row): Row => query.outputs.map((scalar) => evaluate(scalar, row));
  const input = scan(db, query.from);

  if (query.aggregates.length > 0) {
    const accumulators = query.aggregates.map(({ name }) => new Accumulator(name));
    for (const row of input) {
      if (!passes(row)) continue;
      query.aggregates.forEach(({ argument }, at) =>
        accumulators[at]!.add(evaluate(argument, row)),
      );
    }
    yield [() => output(accumulators.map(({ result }) => result))];
  } else if (query.orderBy.length > 0) {
    const keyed = [];
    for (const row of input) {
      if (!passes(row)) continue;
      keyed.push({ row: output(row), key: query.orderBy.map(({ key }) => evaluate(key, row)) });
    }
    keyed.sort((a, b) => compareSortKeys(query.orderBy, a.key, b.key));
    let ties: PendingRow[] = [];
    for (const [at, { row, key }] of keyed.entries()) {
      ties.push(() => row);
      const next = keyed[at + 1];
      if (next !== undefined && compareSortKeys(query.orderBy, key, next.key) === 0) continue;
      yield ties;
      ties = [];
    }
  } else {
    const pending =
      (row: Row): PendingRow =>
      () =>
        passes(row) ? output(row) : undefined;
    if (query.from.kind === 'table') yield [...input].map(pending);
    else for (const row of input) yield [pending(row)];
  }
}

export function* scan(db: Database, from: QuerySource): Generator<Row> {
  switch (from.kind) {
    case 'nothing':
      return yield [];
    case 'series': {
      const { start, stop, step } = from;
      for (let n = start; step > 0 ? n <= stop : n >= stop; n = add(n, step)) yield [n];
      return;
    }
    case 'table':
      for (const leaf of leavesOf(db.catalog, from.table)) {
        const name = quoteName(leaf.name);
        for (const row of db.rows(leaf)) yield [...row, name];
      }
  }
}
