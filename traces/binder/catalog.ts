/**
 * The schema, as immutable data. DDL makes a new catalog that shares every unchanged table with
 * the old one, so keeping a catalog is a snapshot and `!==` finds what changed.
 */
import type * as t from 'io-ts';
import { SqlError } from '../errors.js';
import { ForkableMap } from '../forkable-map.js';
import { FunctionName, record } from '../language/codec.js';
import type { StorageMode } from '../language/definition.js';
import { columnsIn } from '../language/expression.js';
import { FunctionBody } from '../language/routine.js';
import { type Select, expressionsOf } from '../language/select.js';
import type { Column, Domain, Index, Table } from '../language/table.js';
import type { Released } from '../releases.js';
import { isVarlena } from '../values/type.js';

export * from '../language/table.js';

export const Routine = record({ name: FunctionName, body: FunctionBody });
export type Routine = t.TypeOf<typeof Routine>;

export interface Catalog extends Released {
  readonly tables: ForkableMap<string, Table>;
  readonly functions: ForkableMap<string, Routine>;
  readonly domains: ForkableMap<string, Domain>;
  /** Those that no column owns. */
  readonly sequences: readonly string[];
  /** For each name, the tables that own an index, a sequence or a constraint of it, and those that read, reference or draw from it. */
  readonly mentions: ForkableMap<string, readonly string[]>;
  /** How many the tables have in all. */
  readonly foreignKeyCount: number;
}

export const EMPTY_CATALOG: Catalog = {
  tables: new ForkableMap(),
  functions: new ForkableMap(),
  domains: new ForkableMap(),
  sequences: [],
  mentions: new ForkableMap(),
  foreignKeyCount: 0,
};

export function tableNamed(catalog: Catalog, name: string): Table {
  const table = catalog.tables.get(name);
  if (table === undefined) throw new SqlError('undefinedTable');
  return table;
}

/** The catalog with these tables added or replaced, and those named in `dropped` gone. */
export function withTables(
  catalog: Catalog,
  changed: readonly Table[],
  dropped: Iterable<string> = [],
): Catalog {
  const [tables, mentions] = [catalog.tables.fork(), catalog.mentions.fork()];
  let { foreignKeyCount } = catalog;
  const put = (name: string, table: Table | undefined): void => {
    foreignKeyCount +=
      (table?.foreignKeys?.length ?? 0) - (tables.get(name)?.foreignKeys?.length ?? 0);
    const [before, after] = [namesIn(tables.get(name)), namesIn(table)];
    for (const each of new Set([...before, ...after])) {
      if (before.has(each) === after.has(each)) continue;
      const owners = mentions.get(each) ?? [];
      mentions.set(each, after.has(each) ? [...owners, name] : owners.filter((it) => it !== name));
    }
    if (table) tables.set(name, table);
    else tables.delete(name);
  };
  for (const table of changed) put(table.name, table);
  for (const name of dropped) put(name, undefined);
  return { ...catalog, tables, mentions, foreignKeyCount };
}

function namesIn(table: Table | undefined): Set<string> {
  const names = new Set<string>();
  if (table === undefined) return names;
  for (const { name } of [...table.indexes, ...table.sequences, ...table.checks]) names.add(name);
  for (const { sequence } of table.columns) if (sequence !== undefined) names.add(sequence);
  if (table.view) for (const name of tablesReadBy(table.view.query)) names.add(name);
  if (table.foreign) names.add(table.foreign.table);
  for (const key of table.foreignKeys ?? []) names.add(key.name).add(key.table);
  return names;
}

export function tablesReadBy(query: Select): string[] {
  const counted = expressionsOf(query).flatMap((part) =>
    part.kind === 'rowCount' ? part.table : [],
  );
  return query.from?.kind === 'table' ? [query.from.name, ...counted] : counted;
}

export function tablesMentioning(catalog: Catalog, name: string): Table[] {
  return (catalog.mentions.get(name) ?? []).map((table) => tableNamed(catalog, table));
}

export function partitionsOf(catalog: Catalog, table: Table): Table[] {
  return table.partitions.map((name) => tableNamed(catalog, name));
}

/** The table and all its partitions, each parent before its children. */
export function familyOf(catalog: Catalog, table: Table): Table[] {
  const family = [table];
  for (const child of partitionsOf(catalog, table)) family.push(...familyOf(catalog, child));
  return family;
}

/** The table's parent, and so on up. */
export function ancestorsOf(catalog: Catalog, { partitionOf }: Table): Table[] {
  const parent = partitionOf && tableNamed(catalog, partitionOf.parent);
  return parent ? [parent, ...ancestorsOf(catalog, parent)] : [];
}

/** The table and its ancestors. */
export function lineageOf(catalog: Catalog, table: Table): Table[] {
  return [table, ...ancestorsOf(catalog, table)];
}

export function rootOf(catalog: Catalog, table: Table): Table {
  return ancestorsOf(catalog, table).at(-1) ?? table;
}

export function relationKind({
  view,
  foreign,
}: Table): 'table' | 'foreignTable' | 'view' | 'matview' {
  if (foreign) return 'foreignTable';
  return view ? (view.materialized ? 'matview' : 'view') : 'table';
}

export function isPlainView(table: Table): boolean {
  return table.view !== undefined && !table.view.materialized;
}

export function isLeaf(table: Table): boolean {
  return table.partitionBy === undefined && !isPlainView(table);
}

export function hasStorage(table: Table): boolean {
  return isLeaf(table) && !table.foreign;
}

/** Whether a table's rows outlive a crash. */
export function isLogged({ unlogged, temp }: Table): boolean {
  return !unlogged && !temp;
}

/** The foreign tables whose rows are stored in this table. */
export function aliasesOf(catalog: Catalog, name: string): Table[] {
  return tablesMentioning(catalog, name).filter(({ foreign }) => foreign?.table === name);
}

/** Every column that the index reads. */
export function columnsOfIndex({ columns, variety }: Index): readonly string[] {
  if (variety === undefined) return columns;
  const { keys, include = [], where } = variety;
  return columnsIn([...keys, ...include, ...(where ? [where] : [])]);
}

/** The table in which a leaf's rows are stored: itself, unless it is foreign. Columns match by name. */
export function backingOf(catalog: Catalog, leaf: Table): Table {
  return leaf.foreign ? tableNamed(catalog, leaf.foreign.table) : leaf;
}

/** The tables that hold this table's rows: itself, unless it is partitioned or a plain view. */
export function leavesOf(catalog: Catalog, table: Table): Table[] {
  return familyOf(catalog, table).filter(isLeaf);
}

export function liveColumns(table: Table): Column[] {
  return table.columns.filter((column) => !column.dropped);
}

export function findColumn(table: Table, name: string): Column | undefined {
  return table.columns.find((column) => column.name === name && !column.dropped);
}

export function columnNamed(table: Table, name: string): Column {
  return table.columns[positionOf(table, name)]!;
}

export function storageOf({ storage, type }: Column): StorageMode {
  return storage ?? (isVarlena(type) ? 'extended' : 'plain');
}

export function positionOf(table: Table, name: string): number {
  const position = table.columns.findIndex((column) => column.name === name && !column.dropped);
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
