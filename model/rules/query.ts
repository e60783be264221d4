/** What a SELECT returns. Rows come in groups: the groups are in order, the rows within one are not. */
import { type Table, leavesOf, perTable } from '../../traces/binder/catalog.js';
import { SqlError, Unsupported, orError } from '../../traces/errors.js';
import { evaluate } from '../../traces/expressions/compile.js';
import { Accumulator, seriesLimits, sortOrder } from '../../traces/expressions/query.js';
import {
  type Query,
  type QuerySource,
  needOnlyRow,
  seesOwnRows,
} from '../../traces/expressions/scalar.js';
import { limitBytes } from '../../traces/limits.js';
import { quoteName } from '../../traces/sql/quote.js';
import { type Row, add } from '../../traces/values/value.js';
import { inLayoutOf } from '../state/database.js';
import { bytesOf, limitRows } from '../state/rows.js';
import type { Journal } from './events.js';
import type { Execution, PendingRow } from './execution.js';
import { checkConstraints } from './insert.js';
import { checkBounds } from './routing.js';

export function runQuery(run: Execution, query: Query): Iterable<PendingRow[]> {
  return query.limit === undefined ? wholeQuery(run, query) : limited(run, query, query.limit);
}

function* limited(run: Execution, query: Query, limit: number): Generator<PendingRow[]> {
  const groups = orError(() => [...wholeQuery(run, query)]);
  // A plan may stop early, and so never meet the error.
  if (groups instanceof SqlError) throw new Unsupported('LIMIT on a query in which a row fails');
  let left = limit;
  for (const group of groups) {
    if (left === 0) return;
    const isAlike = (row: PendingRow): boolean => {
      const first = group[0]!()!;
      return row()!.every((value, at) => value === first[at]);
    };
    if (group.length > left && (query.outputs.some(seesOwnRows) || !group.every(isAlike)))
      throw new Unsupported('a LIMIT between rows that its ORDER BY does not tell apart');
    yield group.slice(0, left);
    left = Math.max(0, left - group.length);
  }
}

function* wholeQuery(run: Execution, query: Query): Generator<PendingRow[]> {
  const input = inputOf(run, query);
  if (query.aggregates.length > 0) return yield [aggregated(run, query, input)];
  if (query.orderBy.length > 0) return yield* sorted(run, query, input);
  for (const group of input) {
    yield group.map((row) => () => (passes(run, query, row) ? output(run, query, row) : undefined));
  }
}

export function queryRows(run: Execution, query: Query): Row[][] {
  const groups: Row[][] = [];
  // Without ORDER BY, SQL promises no order even for a series.
  function* result(): Generator<PendingRow[]> {
    for (const group of runQuery(run, query)) {
      if (groups.length === 0 || query.orderBy.length > 0) groups.push([]);
      yield group;
    }
  }
  let bytes = 0;
  run.journal.eachRow(result(), (pending) => {
    const row = pending();
    if (row === undefined) return;
    limitBytes((bytes += bytesOf(row, query.outputs)), "a query's result");
    groups.at(-1)!.push(row);
  });
  return groups;
}

/** How many rows at the start of each leaf, by its name. */
type Prefix = ReadonlyMap<string, number>;

const lastCounts = new WeakMap<Journal, Map<Query, { read: Prefix; count: number }>>();

/**
 * A statement only adds rows, and may count them once for each. So that this takes linear time, a
 * count goes on from the statement's last one, if its WHERE reads nothing but the row.
 */
export function countPassing(run: Execution, query: Query, leaves: readonly Table[]): number {
  const read = new Map(leaves.map((leaf) => [leaf.name, run.snapshot.storage(leaf).rows.length]));
  const counts = lastCounts.get(run.journal) ?? new Map<Query, { read: Prefix; count: number }>();
  const last = counts.get(query);
  const goesOn = last && [...last.read].every(([leaf, rows]) => rows <= read.get(leaf)!);
  const input = inputOf(run, query, goesOn ? last.read : undefined);
  const count = (goesOn ? last.count : 0) + Number(aggregated(run, query, input)()![0]);
  if (needOnlyRow(query.where ? [query.where] : []) && query.from.kind === 'table')
    lastCounts.set(run.journal, counts.set(query, { read, count }));
  return count;
}

/** The rows that a query's WHERE is put to. */
export function inputOf(run: Execution, query: Query, skipped?: Prefix): Iterable<Row[]> {
  if (query.from.kind === 'table' && run.firing.depth > 0)
    run.journal.emit({ kind: 'counted', leaves: leavesOf(run.db.catalog, query.from.table) });
  if (query.from.kind === 'table' && (query.where ?? query.orderBy[0] ?? query.aggregates[0]))
    checkForeignRows(run, query.from.table, skipped);
  let input: Iterable<Row[]> = [];
  try {
    return (input = scan(run, query.from, skipped));
  } finally {
    // A server has planned the query even if its series cannot start.
    if (query.where || query.aggregates.length > 0)
      run.journal.emit({ kind: 'filtered', query, input, environment: run });
  }
}

/** A planner trusts a foreign table's constraints and bounds, which nothing has enforced. */
function checkForeignRows({ snapshot }: Execution, table: Table, skipped?: Prefix): void {
  for (const leaf of leavesOf(snapshot.catalog, table).filter(({ foreign }) => foreign)) {
    const error = orError(() =>
      snapshot.rows(leaf, skipped?.get(leaf.name)).forEach((row) => {
        checkConstraints(leaf, row);
        checkBounds(snapshot.catalog, leaf, row);
      }),
    );
    if (error) throw new Unsupported('searching a foreign table whose rows break its constraints');
  }
}

export function passes(run: Execution, query: Query, row: Row): boolean {
  const value = orError(() => query.where === undefined || evaluate(query.where, row, run));
  if (!(value instanceof SqlError)) return value === true;
  return run.journal.raise(value, { kind: 'filterFailed', query, row, environment: run });
}

function output(run: Execution, { outputs }: Query, row: Row): Row {
  return outputs.map((each) => evaluate(each, row, run));
}

function aggregated(run: Execution, query: Query, input: Iterable<Row[]>): PendingRow {
  const { aggregates } = query;
  const accumulators = aggregates.map((aggregate) => new Accumulator(aggregate));
  run.journal.eachRow(input, (row) => {
    if (!passes(run, query, row)) return;
    aggregates.forEach(({ argument }, at) => accumulators[at]!.add(evaluate(argument, row, run)));
  });
  const results = accumulators.map(({ result }) => result);
  return () => {
    const row = output(run, query, results);
    // One row needs no sorting, but its keys can still fail.
    for (const { key } of query.orderBy) evaluate(key, results, run);
    return row;
  };
}

function* sorted(run: Execution, query: Query, input: Iterable<Row[]>): Generator<PendingRow[]> {
  const { outputs, orderBy } = query;
  const keys = orderBy.map(({ key }) => key);
  const late = outputs.map(seesOwnRows);
  const rows: { row: Row; early: Row; key: Row }[] = [];
  let bytes = 0;
  run.journal.eachRow(input, (row) => {
    if (!passes(run, query, row)) return;
    const early = outputs.map((each, at) => (late[at] ? null : evaluate(each, row, run)));
    const key = keys.map((each) => evaluate(each, row, run));
    limitBytes((bytes += bytesOf(early, outputs) + bytesOf(key, keys)), 'a sort');
    rows.push({ row, early, key });
  });
  const order = sortOrder(orderBy);
  rows.sort((a, b) => order(a.key, b.key));
  let ties: PendingRow[] = [];
  for (const [at, { row, early, key }] of rows.entries()) {
    ties.push(() => early.map((value, i) => (late[i] ? evaluate(outputs[i]!, row, run) : value)));
    const next = rows[at + 1];
    if (next !== undefined && order(key, next.key) === 0) continue;
    yield ties;
    ties = [];
  }
}

/** It gives the same rows each time that it is iterated. */
function scan(run: Execution, from: QuerySource, skipped?: Prefix): Iterable<Row[]> {
  switch (from.kind) {
    case 'nothing':
      return [[[]]];
    case 'transition':
      return [[...run.firing.transition]];
    case 'series': {
      const { start, stop, step } = seriesLimits(from, run);
      limitRows(Math.floor((Number(stop) - Number(start)) / Number(step)) + 1, 'a series');
      return {
        *[Symbol.iterator]() {
          for (let n = start; step > 0 ? n <= stop : n >= stop; n = add(n, step)) yield [[n]];
        },
      };
    }
    case 'table':
      return {
        *[Symbol.iterator]() {
          yield run
            .leavesToRead(from.table)
            .flatMap((leaf) =>
              run.snapshot
                .rows(leaf, skipped?.get(leaf.name))
                .map((row) => asScanned(from.table, leaf, row)),
            );
        },
      };
  }
}

const printedName = perTable((table) => [quoteName(table.name)]);

/** A leaf's row as a query of `table` reads it. */
function asScanned(table: Table, leaf: Table, row: Row): Row {
  return inLayoutOf(table, leaf, row).concat(printedName(leaf));
}
