/** Foreign keys. Each partition of a table that has one holds a part of it, as it does of an index. */
import { isDeepStrictEqual } from 'node:util';
import { SqlError, Unsupported } from '../errors.js';
import type { ConstraintOf } from '../language/definition.js';
import { has } from '../releases.js';
import { isInteger } from '../values/type.js';
import {
  type Catalog,
  type Column,
  type ForeignKey,
  type Index,
  type Table,
  aliasesOf,
  ancestorsOf,
  columnNamed,
  familyOf,
  findColumn,
  isLogged,
  lineageOf,
  relationKind,
  rootOf,
  tableNamed,
  tablesMentioning,
} from './catalog.js';
import type { Change } from './change.js';
import {
  checkConstraintName,
  chooseName,
  constraintsOf,
  isConstraintName,
  openTable,
} from './names.js';
import { checkNotSystemColumn } from './scope.js';

export interface HeldKey {
  readonly holder: Table;
  readonly key: ForeignKey;
}

/** The keys, and their parts, that reference the table or one of its ancestors. */
export function keysReferencing(catalog: Catalog, table: Table): HeldKey[] {
  return lineageOf(catalog, table).flatMap(({ name }) =>
    tablesMentioning(catalog, name).flatMap((holder) =>
      (holder.foreignKeys ?? [])
        .filter((key) => key.table === name)
        .map((key) => ({ holder, key })),
    ),
  );
}

export function hasConstraintTriggers(catalog: Catalog, table: Table): boolean {
  const isDeferrable = table.indexes.some(({ deferral }) => deferral);
  return (
    isDeferrable || (table.foreignKeys?.length ?? 0) + keysReferencing(catalog, table).length > 0
  );
}

/** All the tables on both sides of each foreign key that this one has a part in. */
export function linkedTo(catalog: Catalog, table: Table): Table[] {
  if (catalog.foreignKeyCount === 0) return [];
  const keys = familyOf(catalog, table).flatMap((holder) => [
    ...(holder.foreignKeys ?? []).map((key) => ({ holder, key })),
    ...keysReferencing(catalog, holder),
  ]);
  const ends = keys.flatMap(({ holder, key }) => [holder, tableNamed(catalog, key.table)]);
  return [...new Set(ends.map((end) => rootOf(catalog, end)))].flatMap((root) =>
    familyOf(catalog, root),
  );
}

/** Returns the key, whose rows are for the caller to verify. */
export function addForeignKey(
  change: Change,
  tableName: string,
  written: ConstraintOf<'foreignKey'>,
): ForeignKey {
  const { kind: _, name: given, ...rest } = written;
  const { catalog } = change;
  const table = change.table(tableName);
  checkConstraintName(table, given);
  if (constraintsOf(table).some(({ name }) => name === given))
    throw new SqlError('duplicateObject');
  const referenced = openTable(catalog, written.table);
  checkEnds(catalog, table, referenced);
  if (table.temp !== referenced.temp || (isLogged(table) && !isLogged(referenced)))
    throw new SqlError('invalidTableDefinition');
  const own = written.columns.map((name) => keyColumn(table, name));
  const index = referencedIndex(referenced, written.references);
  const { references = index.columns } = written;
  if (references.length !== own.length) throw new SqlError('invalidForeignKey');
  if (!own.every((column, at) => areComparable(column, columnNamed(referenced, references[at]!))))
    throw new Unsupported('a foreign key between columns of different types');
  // Before release 12 the name has only the first column.
  const words = has(table, 'foreignKeysToPartitioned')
    ? written.columns
    : written.columns.slice(0, 1);
  const name =
    given ?? chooseName(table.name, words, 'fkey', (it) => isConstraintName(catalog, it));
  const key = { ...rest, name, references, index: index.name };
  hold(change, tableName, key);
  return key;
}

function keyColumn(table: Table, name: string): Column {
  checkNotSystemColumn(name);
  if (columnNamed(table, name).virtual) throw new Unsupported('a foreign key on a virtual column');
  return columnNamed(table, name);
}

function areComparable(...columns: Column[]): boolean {
  const [a, b] = columns.map(({ type: { name } }) =>
    isInteger(name) ? 'int8' : name === 'varchar' ? 'text' : name,
  );
  return a === b;
}

function referencedIndex(table: Table, columns: readonly string[] | undefined): Index {
  columns?.forEach((name) => keyColumn(table, name));
  if (columns && new Set(columns).size < columns.length) throw new SqlError('invalidForeignKey');
  const fits = (index: Index): boolean =>
    columns ? !!index.unique && isSameSet(index.columns, columns) : !!index.primary;
  const fitting = table.indexes.filter(fits);
  const index = fitting.find(({ deferral }) => !deferral);
  if (index) return index;
  if (fitting.length > 0) throw new SqlError('notInPrerequisiteState');
  throw new SqlError(columns ? 'invalidForeignKey' : 'undefinedObject');
}

export function isSameSet(a: readonly string[], b: readonly string[]): boolean {
  return isDeepStrictEqual(a.toSorted(), b.toSorted());
}

function hold(change: Change, tableName: string, key: ForeignKey): void {
  const { foreignKeys = [], partitions } = change.table(tableName);
  change.update(tableName, { foreignKeys: [...foreignKeys, key] });
  for (const partition of partitions) inheritForeignKey(change, partition, key);
}

/** A partition uses an equal key of its own if that is not yet a part of another. */
export function inheritForeignKey(change: Change, partition: string, key: ForeignKey): void {
  const { foreignKeys = [] } = change.table(partition);
  const meaning = ({
    name: _,
    index: _index,
    inherited: _inherited,
    ...rest
  }: ForeignKey): unknown => rest;
  const at = foreignKeys.findIndex(
    (own) => !own.inherited && isDeepStrictEqual(meaning(own), meaning(key)),
  );
  if (at >= 0) {
    const part = { ...foreignKeys[at]!, index: key.index, inherited: true } as const;
    return change.update(partition, { foreignKeys: foreignKeys.with(at, part) });
  }
  if (constraintsOf(change.table(partition)).some(({ name }) => name === key.name))
    throw new Unsupported("a partition with a constraint of the name of its parent's foreign key");
  hold(change, partition, { ...key, inherited: true });
}

/** For a partition that has been detached. */
export function ownKey({ inherited: _, ...key }: ForeignKey): ForeignKey {
  return key;
}

/**
 * After a DROP, takes away each key that has lost one of its columns, or a table or an index that it
 * rests on. Returns whether any has gone that needs CASCADE.
 */
export function dropLostKeys(change: Change, before: Catalog): boolean {
  const { catalog } = change;
  const hasLostTarget = (key: ForeignKey): boolean =>
    familyOf(before, tableNamed(before, key.table)).some(({ name }) => !catalog.tables.has(name)) ||
    !tableNamed(catalog, key.table).indexes.some(({ name }) => name === key.index);
  let needsCascade = false;
  for (const holder of catalog.tables.values()) {
    if (!holder.foreignKeys) continue;
    const whole = holder.foreignKeys.filter(({ columns }) =>
      columns.every((name) => findColumn(holder, name)),
    );
    const foreignKeys = whole.filter((key) => !hasLostTarget(key));
    needsCascade ||= foreignKeys.length < whole.length;
    if (foreignKeys.length < holder.foreignKeys.length) change.update(holder.name, { foreignKeys });
  }
  return needsCascade;
}

/** Throws Unsupported if DDL has given a key an end that the language leaves out. */
export function checkForeignKeys(before: Catalog, after: Catalog): void {
  for (const name of after.tables.keysChangedSince(before.tables)) {
    const table = after.tables.get(name);
    if (table === undefined) continue;
    const own = (table.foreignKeys ?? []).map((key) => ({ holder: table, key }));
    for (const { holder, key } of [...own, ...keysReferencing(after, table)]) {
      const referenced = tableNamed(after, key.table);
      checkEnds(after, holder, referenced);
      // A server numbers the names of the parts that reference each partition, and the catalog keeps none.
      const isPart = ({ name: other }: { name: string }): boolean =>
        (other !== key.name && /_fkey_?\d+$/.test(other)) ||
        (other.startsWith(`${key.name}_`) && /\d$/.test(other));
      if (referenced.partitionBy && constraintsOf(holder).some(isPart))
        throw new Unsupported('a numbered constraint beside a foreign key to a partitioned table');
      // A crash would leave references to rows that are gone.
      if (isLogged(holder) && !familyOf(after, referenced).every(isLogged))
        throw new Unsupported('a foreign key from a logged table to an unlogged one');
    }
  }
}

function checkEnds(catalog: Catalog, holder: Table, referenced: Table): void {
  const isPlain = (table: Table): boolean =>
    relationKind(table) === 'table' && aliasesOf(catalog, table.name).length === 0;
  if (![holder, referenced].flatMap((end) => familyOf(catalog, end)).every(isPlain))
    throw new Unsupported('a foreign key on a view, a foreign table or its backing table');
  if (ancestorsOf(catalog, referenced).some(({ name }) => name === holder.name))
    throw new Unsupported('a foreign key from a table to one of its partitions');
  const isTooEarly =
    (holder.partitionBy && !has(holder, 'foreignKeysFromPartitioned')) ||
    (referenced.partitionBy && !has(holder, 'foreignKeysToPartitioned'));
  if (isTooEarly) throw new Unsupported('on this release, a foreign key on a partitioned table');
}
