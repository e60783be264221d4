/** What the binder makes of a statement: the catalog after it, and what to do to rows. */
import type { Scalar } from '../expressions/scalar.js';
import type { CopyData } from '../language/copy.js';
import type { SqlType } from '../values/type.js';
import type { Int } from '../values/value.js';
import type { Catalog, Table } from './catalog.js';

/** The steps run in order, under the new catalog. The last one's outcome is the statement's. */
export interface Plan {
  readonly catalog: Catalog;
  readonly steps: readonly Step[];
}

export type Step = Readonly<
  /** Gives a leaf new, empty storage in place of any it had. */
  | { kind: 'newStorage'; table: Table }
  /** Fails with 23514 if a row under this partition lies outside its bounds. */
  | { kind: 'verifyBounds'; table: Table }
  | Load
  | { kind: 'select'; query: Query }
  | { kind: 'checkpoint' }
>;

export interface Load {
  readonly kind: 'load';
  readonly statement: 'insert' | 'copy' | 'createAs';
  readonly table: Table;
  readonly source: Source;
  /** Makes each column of `table` from a source row: a field, a cast of one, or the default. */
  readonly columns: readonly Scalar[];
  /** The binder has refused a partitioned table. Whether the storage is new is for the caller. */
  readonly freeze: boolean;
}

export type Source = Readonly<
  | { kind: 'values'; rows: readonly (readonly Scalar[])[] }
  | { kind: 'query'; query: Query }
  | { kind: 'copy'; data: CopyData; format: CopyFormat; fields: readonly SqlType[] }
>;

export interface CopyFormat {
  readonly delimiterByte: number;
  readonly nullText: string;
}

/**
 * Rows of `from` pass `where`. If there are `aggregates`, they then collapse into one row of the
 * aggregates' results. `outputs` and `orderBy` read whichever row that leaves.
 */
export interface Query {
  readonly from: QuerySource;
  readonly where?: Scalar;
  readonly aggregates: readonly Aggregate[];
  readonly outputs: readonly Scalar[];
  readonly orderBy: readonly SortKey[];
}

export type QuerySource = Readonly<
  /** One row without columns. */
  | { kind: 'nothing' }
  /** Rows in the table's layout, and after the last column the name of the row's leaf. */
  | { kind: 'table'; table: Table }
  /** Rows of one column, `stop` included. `step` is not zero. */
  | { kind: 'series'; start: Int; stop: Int; step: Int }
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
