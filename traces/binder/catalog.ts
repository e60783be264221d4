/**
 * The schema, as immutable data. DDL makes a new catalog that shares every unchanged table with
 * the old one, so keeping a catalog is a snapshot and `!==` finds what changed.
 *
 * The engine stores tables through these codecs, which makes them part of the data directory format.
 */
import * as t from 'io-ts';
import { SqlError } from '../errors.js';
import { Flag, Name, list, record, variants, where } from '../language/codec.js';
import { PartitionKey } from '../language/definition.js';
import { Expression } from '../language/expression.js';
import { SqlType } from '../values/type.js';

const Column = record({ name: Name, type: SqlType }, { notNull: Flag, default: Expression });
export type Column = t.TypeOf<typeof Column>;

const Index = record({ name: Name, columns: list(Name) }, { unique: Flag, primary: Flag });
export type Index = t.TypeOf<typeof Index>;

const Check = record({ name: Name, condition: Expression });
export type Check = t.TypeOf<typeof Check>;

const StoredBigInt = record({ int: where(t.string, 'digits', (text) => /^-?\d+$/.test(text)) });
const Big = StoredBigInt.pipe(
  new t.Type<bigint, { int: string }, { int: string }>(
    'bigint',
    (input) => typeof input === 'bigint',
    ({ int }) => t.success(BigInt(int)),
    (value) => ({ int: String(value) }),
  ),
);
const Datum = t.union([t.boolean, t.number, t.string, Big]);

const Limit = variants('range limit', {
  minvalue: record({}),
  value: record({ value: Datum }),
  maxvalue: record({}),
});
export type Limit = t.TypeOf<typeof Limit>;

const Bound = variants('partition bound', {
  default: record({}),
  /** Takes keys from `from` up to but not including `to`, comparing column by column. */
  range: record({ from: list(Limit), to: list(Limit) }),
});
export type Bound = t.TypeOf<typeof Bound>;

export const Table = record(
  {
    name: Name,
    /** In stored order: a row has one value for each. */
    columns: list(Column),
    /** A partition has its own copy of each check and index of its parent. */
    checks: list(Check),
    indexes: list(Index),
    /** In the order of their bounds, the default one last. */
    partitions: list(Name),
  },
  { partitionBy: PartitionKey, partitionOf: record({ parent: Name, bound: Bound }) },
);
export type Table = t.TypeOf<typeof Table>;

export interface Catalog {
  readonly tables: ReadonlyMap<string, Table>;
}

export const EMPTY_CATALOG: Catalog = { tables: new Map() };

export function tableNamed(catalog: Catalog, name: string): Table {
  const table = catalog.tables.get(name);
  if (table === undefined) throw new SqlError('undefinedTable');
  return table;
}

export function withTables(catalog: Catalog, changed: readonly Table[]): Catalog {
  const tables = new Map(catalog.tables);
  for (const table of changed) tables.set(table.name, table);
  return { ...catalog, tables };
}

export function partitionsOf(catalog: Catalog, table: Table): Table[] {
  return table.partitions.map((name) => tableNamed(catalog, name));
}

/** The tables that hold this table's rows: itself, unless it is partitioned. */
export function leavesOf(catalog: Catalog, table: Table): Table[] {
  if (table.partitionBy === undefined) return [table];
  return partitionsOf(catalog, table).flatMap((partition) => leavesOf(catalog, partition));
}

export function positionOf(table: Table, name: string): number {
  const position = table.columns.findIndex((column) => column.name === name);
  if (position < 0) throw new SqlError('undefinedColumn');
  return position;
}

/** Remembers what `derive` gives for each table, which is safe because tables never change. */
export function perTable<T extends object>(derive: (table: Table) => T): (table: Table) => T {
  const known = new WeakMap<Table, T>();
  return (table) => {
    if (!known.has(table)) known.set(table, derive(table));
    return known.get(table)!;
  };
}
