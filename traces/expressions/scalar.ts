/**
 * Expressions and queries after binding: typed, with columns as positions. Each can hold the other.
 * They are plain data, so a worker can take one.
 */
import type { Table } from '../language/table.js';
import type { Condition } from '../errors.js';
import type { SqlType } from '../values/type.js';
import type { Int, Row, Value } from '../values/value.js';

export type Arithmetic = '+' | '-' | '*' | '/' | '%';
export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=';

/**
 * These give NULL when any argument is NULL. `assign` is the cast that storing a value applies, and
 * `comparable` turns a date into something to compare with a timestamp.
 */
export type StrictFunction =
  | Arithmetic
  | Comparison
  | ('negate' | 'not' | '||' | 'length' | 'repeat' | 'md5' | 'cast' | 'assign' | 'comparable');

export type Scalar = { readonly type: SqlType } & Readonly<
  /** A `parameter` is known to us but not to the planner, which therefore cannot fold it. */
  | { kind: 'constant'; value: Value; parameter?: true }
  | { kind: 'column'; position: number }
  /** A column of the row that a trigger fires for. */
  | { kind: 'new'; position: number; failsWhenRead?: Condition }
  | { kind: 'nextval'; sequence: string }
  /**
   * `query` gives one row with the count. A subquery sees the database as its statement found it;
   * a `volatile` function also sees what the statement has done since. Its error comes from
   * folding if it is `broken`, and otherwise before the first row or when it is evaluated.
   */
  | {
      kind: 'rowCount';
      query: Query;
      volatile: boolean;
      broken?: Condition;
      failsWhenOpened?: Condition;
      failsWhenCalled?: Condition;
    }
  | { kind: 'apply'; name: StrictFunction; args: readonly Scalar[]; release?: number | undefined }
  /** Gives its one argument, or fails. Each of `checks` reads a row that holds just that value. */
  | { kind: 'inDomain'; args: readonly Scalar[]; notNull: boolean; checks: readonly Scalar[] }
  | { kind: 'and' | 'or' | 'isNull'; args: readonly Scalar[] }
>;

export type Application = Extract<Scalar, { kind: 'apply' }>;
export type RowCount = Extract<Scalar, { kind: 'rowCount' }>;

/** What an expression can reach beyond its row. */
export interface Environment {
  /** NEW, in the layout of the trigger's table. */
  readonly newRow: Row;
  nextval(sequence: string): Int;
  countRows(count: RowCount): Value;
}

/** Whether the scalar can see rows that its own statement inserts. `nextval` cannot. */
export function seesOwnRows(scalar: Scalar): boolean {
  return partsOf(scalar).some((part) => part.kind === 'rowCount' && part.volatile);
}

export function constant(type: SqlType, value: Value): Scalar {
  return { kind: 'constant', type, value };
}

/** The scalar and everything inside it. */
export function partsOf(scalar: Scalar): Scalar[] {
  return partsOfAll([scalar]);
}

export function partsOfAll(scalars: readonly Scalar[], parts: Scalar[] = []): Scalar[] {
  for (const scalar of scalars) {
    parts.push(scalar);
    if ('args' in scalar) partsOfAll(scalar.args, parts);
  }
  return parts;
}

/** The row positions that these scalars read. A caller need not fill in the others. */
export function positionsRead(scalars: readonly Scalar[]): number[] {
  const columns = partsOfAll(scalars).filter((part) => part.kind === 'column');
  return [...new Set(columns.map(({ position }) => position))];
}

/**
 * Rows of `from` pass `where`. If there are `aggregates`, they then collapse into one row of the
 * aggregates' results. `outputs` and `orderBy` read whichever row that leaves. Outputs that
 * `seesOwnRows` are evaluated as each row is handed on, after any sort; the others before it.
 */
export interface Query {
  readonly from: QuerySource;
  readonly where?: Scalar;
  readonly aggregates: readonly Aggregate[];
  readonly outputs: readonly Scalar[];
  readonly orderBy: readonly SortKey[];
  /** Only with an `orderBy` under which rows that tie are the same. */
  readonly limit?: number;
}

export type QuerySource = Readonly<
  /** One row without columns. */
  | { kind: 'nothing' }
  /** Rows in the table's layout, and after the last column the name of the row's leaf. */
  | { kind: 'table'; table: Table }
  /** The rows that the statement inserted, in the layout of the table whose trigger is running. */
  | { kind: 'transition'; table: Table }
  /**
   * Rows of one column; see `seriesLimits`. The series is not started unless all `gates` hold, which
   * are the parts of the WHERE that need no row. What stands `beside` it is evaluated even if it is empty.
   */
  | {
      kind: 'series';
      args: readonly Scalar[];
      gates?: readonly Scalar[];
      beside?: readonly Scalar[];
    }
>;

export interface Aggregate {
  readonly name: 'count' | 'sum' | 'min' | 'max';
  /** A constant for `count(*)`. */
  readonly argument: Scalar;
}

export interface SortKey {
  readonly key: Scalar;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** Whether they need nothing but the row: no sequence, no table and no trigger's NEW. */
export function needOnlyRow(scalars: readonly Scalar[]): boolean {
  return partsOfAll(scalars).every(
    ({ kind }) => kind !== 'nextval' && kind !== 'rowCount' && kind !== 'new',
  );
}
