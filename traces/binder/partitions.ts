/** PARTITION OF, ATTACH PARTITION and DETACH PARTITION. */
import { SqlError, Unsupported } from '../errors.js';
import type { Scalar } from '../expressions/scalar.js';
import { ForkableMap } from '../forkable-map.js';
import { type Expression, columnsIn } from '../language/expression.js';
import type { ColumnOptions } from '../language/definition.js';
import type { OperationOf } from '../language/operation.js';
import { has } from '../releases.js';
import type { Value } from '../values/value.js';
import {
  bindBound,
  compareBounds,
  conflicts,
  isEmpty,
  keyDataTypes,
  listedKeys,
} from './bounds.js';
import {
  type Bound,
  type Column,
  type Index,
  type Table,
  columnNamed,
  findColumn,
  liveColumns,
  withTables,
} from './catalog.js';
import type { Change } from './change.js';
import { hasCheck } from './checks.js';
import { addConstraints, checkParameters, checkPartitionKey, newTable } from './create-table.js';
import { defaultOf, generationOf } from './defaults.js';
import { isSameExpression } from './expression.js';
import { inheritForeignKey, keysReferencing, ownKey } from './foreign-keys.js';
import { checkKeysAllowed, inheritIndex, keysOf } from './indexes.js';
import { checkDistinct, isTakenFor, openTable } from './names.js';
import { inheritTrigger } from './triggers.js';

export function createPartition(change: Change, create: OperationOf<'createPartition'>): void {
  const { catalog } = change;
  const { constraints = [] } = create;
  if (create.ifNotExists && isTakenFor(catalog, create.table, create)) return;
  checkKeysAllowed(catalog, create, constraints);
  keysOf(constraints, (key) => {
    if (create.columns?.some(({ name }) => name === key)) return;
    if (openTable(catalog, create.parent).view) throw new SqlError('wrongObjectType');
    columnNamed(openTable(catalog, create.parent), key);
  });
  const parent = openTable(catalog, create.parent);
  change.lock([parent]);
  checkParameters(catalog, create);
  const options = create.columns ?? [];
  checkDistinct(options.map(({ name }) => name));
  if (parent.view || parent.temp !== create.temp) throw new SqlError('wrongObjectType');
  for (const { name } of options) columnNamed(parent, name);
  const columns = liveColumns(parent).map((column) =>
    inheritedColumn(
      parent,
      column,
      options.find(({ name }) => name === column.name),
    ),
  );
  const { tablespace = create.foreign ? undefined : parent.tablespace } = create;
  const fresh = newTable(catalog, create.table, columns, { ...create, tablespace });
  const table = { ...fresh, checks: parent.checks };
  const checkDefaults = (): void => columns.forEach((each) => defaultOf(catalog, each));
  if (has(table, 'defaultsBoundBeforePartitioning')) checkDefaults();
  const fallback = defaultPartition(change, parent);
  if (fallback) change.lock([fallback]);
  const bound = bindBound(parent, create.bound);
  checkRoom(change, parent, bound);
  change.create(table);
  link(change, parent, table, bound);
  if (fallback) verifyDefault(change, parent, fallback);
  if (table.partitionBy) checkPartitionKey(table, table.partitionBy);
  inherit(change, parent, table);
  if (!has(table, 'defaultsBoundBeforePartitioning')) checkDefaults();
  addConstraints(change, table.name, constraints);
}

function inheritedColumn(parent: Table, column: Column, own: ColumnOptions | undefined): Column {
  const { missing: _, sequence, identity, ...plain } = column;
  const sharesIdentity = identity && has(parent, 'partitionsShareIdentity');
  if ((own && column.generated) || (own?.default && sharesIdentity))
    throw new Unsupported("options for a partition's generated or identity column");
  if (sharesIdentity) return { ...plain, identity, sequence };
  const draws = sequence !== undefined && !identity && !own?.default;
  return { ...plain, ...own, ...(draws && { sequence }) };
}

function checkIsParent(parent: Table): void {
  if (parent.partitionBy) return;
  const isTable = !parent.view && !parent.foreign;
  const isWrongKind = has(
    parent,
    isTable ? 'attachNeedsPartitionedTable' : 'viewsAreWrongKindOfParent',
  );
  throw new SqlError(isWrongKind ? 'wrongObjectType' : 'invalidObjectDefinition');
}

export function attachPartition(change: Change, attach: OperationOf<'attachPartition'>): void {
  const parent = openTable(change.catalog, attach.parent);
  if (!has(parent, 'attachLeavesParentReadable')) change.lock([parent]);
  checkIsParent(parent);
  const bound = bindBound(parent, attach.bound);
  const fallback = defaultPartition(change, parent);
  if (fallback) change.lock([fallback]);
  const table = openTable(change.catalog, attach.table);
  change.lock([table]);
  if (table.view || table.partitionOf) throw new SqlError('wrongObjectType');
  const family = change.family(table.name);
  change.lock(family);
  // Minor releases disagree on whether this is allowed.
  if (parent.foreignKeys?.some((key) => family.some(({ name }) => name === key.table)))
    throw new Unsupported('attaching a table that its new parent references');
  if (family.includes(parent)) throw new SqlError('duplicateTable');
  if (parent.temp !== table.temp) throw new SqlError('wrongObjectType');
  for (const { name, identity } of liveColumns(table)) {
    if (identity && has(table, 'partitionsShareIdentity'))
      throw new SqlError('notInPrerequisiteState');
    if (!findColumn(parent, name)) throw new SqlError('datatypeMismatch');
  }
  checkRoom(change, parent, bound);
  const fits =
    liveColumns(parent).every((column) => matchesColumn(table, column)) &&
    parent.checks.every((check) => hasCheck(table, check));
  if (!fits) throw new SqlError('datatypeMismatch');
  link(change, parent, table, bound);
  if (has(table, 'partitionsShareIdentity')) shareIdentity(change, parent, family);
  inherit(change, parent, table);
  if (fallback) verifyDefault(change, parent, fallback);
  change.steps.push({ kind: 'verifyBounds', table });
  for (const key of parent.foreignKeys ?? [])
    change.steps.push({ kind: 'verifyReferences', table, key });
}

function shareIdentity(change: Change, parent: Table, family: readonly Table[]): void {
  for (const { name, identity, sequence } of parent.columns.filter((column) => column.identity)) {
    for (const member of family) {
      change.updateColumn(member.name, name, (own) => {
        if (own.default ?? own.sequence)
          throw new Unsupported("a partition's default for its parent's identity column");
        return { ...own, identity, sequence };
      });
    }
  }
}

/** The table keeps its constraints, indexes and defaults. It loses its parent's triggers and identity. */
export function detachPartition(change: Change, detach: OperationOf<'detachPartition'>): void {
  const parent = openTable(change.catalog, detach.parent);
  change.lock([parent]);
  checkIsParent(parent);
  change.lock([defaultPartition(change, parent) ?? parent]);
  const { partitionOf, ...table } = openTable(change.catalog, detach.table);
  change.lock([table], !has(table, 'detachLocksPartition'));
  if (partitionOf?.parent !== parent.name) throw new SqlError('undefinedTable');
  const partitions = parent.partitions.filter((name) => name !== table.name);
  const indexes = table.indexes.map((index) => (index.parent ? ownIndex(index) : index));
  change.catalog = withTables(change.catalog, [
    { ...parent, partitions, hadPartitions: true },
    { ...table, indexes, ...(table.foreignKeys && { foreignKeys: table.foreignKeys.map(ownKey) }) },
  ]);
  // No row may go on referencing one of those that have left.
  for (const { holder, key } of keysReferencing(change.catalog, parent))
    if (!key.inherited) change.steps.push({ kind: 'verifyReferences', table: holder, key });
  const lost = table.triggers.filter(({ inherited }) => inherited).map(({ name }) => name);
  const family = change.family(table.name);
  // Whether the partitions further down are locked has changed between minor releases.
  change.lock(family, true);
  for (const { name, triggers, columns } of family) {
    change.update(name, {
      triggers: triggers.filter((trigger) => !lost.includes(trigger.name)),
      columns: has(table, 'partitionsShareIdentity') ? columns.map(withoutIdentity) : columns,
    });
  }
}

function ownIndex({ parent: _, ...index }: Index): Index {
  return index;
}

function withoutIdentity(column: Column): Column {
  const { identity, sequence: _, ...plain } = column;
  return identity ? plain : column;
}

/** Columns match by name, in any order. */
function matchesColumn(table: Table, wanted: Column): boolean {
  const own = findColumn(table, wanted.name);
  if (own === undefined || (wanted.notNull && !own.notNull)) return false;
  if (own.type.name !== wanted.type.name || own.type.length !== wanted.type.length) return false;
  if (own.domain?.name !== wanted.domain?.name) return false;
  if (own.collation !== wanted.collation)
    throw new Unsupported("a partition whose COLLATE may differ from its parent's");
  if (own.generated && !wanted.generated) {
    throw new Unsupported("a partition's generated column that is plain in its parent");
  }
  if (!wanted.generated) return true;
  if (!own.generated || own.virtual !== wanted.virtual) return false;
  const bind = (generated: Expression): Scalar => generationOf(table, { ...own, generated });
  return (
    has(table, 'partitionsGenerateTheirOwnWay') ||
    isSameExpression(own.generated, wanted.generated, bind)
  );
}

function checkRoom(change: Change, parent: Table, bound: Bound): void {
  const key = keyDataTypes(parent);
  if (bound.kind === 'list') {
    const taken = takenValues(change, parent);
    if (listedKeys(key, bound).some((value) => taken.has(value)))
      throw new SqlError('invalidObjectDefinition');
    return;
  }
  const at = placeOf(change, parent, bound);
  // Ranges are in order and do not overlap, so only a neighbour can be in the way of another.
  const rivals =
    bound.kind === 'range'
      ? parent.partitions.slice(Math.max(0, at - 1), at + 1)
      : parent.partitions;
  const isInWay = (name: string): boolean =>
    conflicts(key, change.table(name).partitionOf!.bound, bound);
  if (isEmpty(key, bound) || rivals.some(isInWay)) throw new SqlError('invalidObjectDefinition');
}

/** By a parent's list of partitions, which is replaced whenever one comes or goes. */
const TAKEN_VALUES = new WeakMap<Table['partitions'], ForkableMap<Value, true>>();

function takenValues(change: Change, parent: Table): ForkableMap<Value, true> {
  const { partitions } = parent;
  if (!TAKEN_VALUES.has(partitions)) {
    const bounds = partitions.map((name) => change.table(name).partitionOf!.bound);
    TAKEN_VALUES.set(partitions, withValuesOf(parent, bounds, new ForkableMap()));
  }
  return TAKEN_VALUES.get(partitions)!;
}

function withValuesOf(
  parent: Table,
  bounds: readonly Bound[],
  taken: ForkableMap<Value, true>,
): ForkableMap<Value, true> {
  const more = taken.fork();
  for (const bound of bounds)
    for (const value of listedKeys(keyDataTypes(parent), bound)) more.set(value, true);
  return more;
}

/** How many of the parent's partitions come before one with this bound. */
function placeOf(change: Change, parent: Table, bound: Bound): number {
  const { partitions } = parent;
  const key = keyDataTypes(parent);
  let [low, high] = [0, partitions.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compareBounds(key, change.table(partitions[middle]!).partitionOf!.bound, bound) < 0)
      low = middle + 1;
    else high = middle;
  }
  return low;
}

export function defaultPartition(change: Change, { partitions }: Table): Table | undefined {
  const last = partitions.slice(-1).map((name) => change.table(name));
  return last.find(({ partitionOf }) => partitionOf!.bound.kind === 'default');
}

function link(change: Change, parent: Table, table: Table, bound: Bound): void {
  change.update(table.name, { partitionOf: { parent: parent.name, bound } });
  const after = placeOf(change, parent, bound);
  const partitions = parent.partitions.toSpliced(after, 0, table.name);
  if (bound.kind === 'list')
    TAKEN_VALUES.set(partitions, withValuesOf(parent, [bound], takenValues(change, parent)));
  change.update(parent.name, { partitions });
}

function inherit(change: Change, parent: Table, table: Table): void {
  for (const index of parent.indexes) inheritIndex(change, table.name, index);
  for (const trigger of parent.triggers) inheritTrigger(change, table.name, trigger);
  for (const key of parent.foreignKeys ?? []) inheritForeignKey(change, table.name, key);
}

/** A new partition may claim rows that the default one holds. */
function verifyDefault(change: Change, { partitionBy }: Table, fallback: Table): void {
  const family = change.family(fallback.name);
  // Where constraints prove that it holds none, the server does not go on to its partitions.
  const mayProve = (table: Table): boolean =>
    table.checks.length > 0 ||
    columnsIn(partitionBy!.columns).some((key) => columnNamed(table, key).notNull);
  const unsure = family.some((table) => table.partitionBy && mayProve(table));
  change.lock(family, unsure);
  change.steps.push({ kind: 'verifyBounds', table: fallback });
}
