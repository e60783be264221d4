/** DROP, and what must go with a dropped object. */
import { SqlError } from '../errors.js';
import { type Expression, subexpressions } from '../language/expression.js';
import type { OperationOf } from '../language/operation.js';
import { expressionsOf } from '../language/select.js';
import { type Table, hasStorage } from './catalog.js';
import type { Change } from './change.js';
import { isTaken } from './names.js';
import { defaultPartition } from './partitions.js';

type Drop = OperationOf<'drop'>;

export function drop(change: Change, statement: Drop): void {
  const { object, cascade = false } = statement;
  const names = [...new Set(statement.names)].filter((name) => exists(change, statement, name));
  if (object === 'index') for (const name of names) dropIndex(change, name);
  else if (object === 'function') for (const name of names) dropFunction(change, name, cascade);
  else
    dropTables(
      change,
      names.flatMap((name) => change.family(name)),
      cascade,
    );
}

function kindOf({ catalog }: Change, name: string): Drop['object'] | 'sequence' | undefined {
  const table = catalog.tables.get(name);
  if (table !== undefined)
    return table.view ? (table.view.materialized ? 'matview' : 'view') : 'table';
  if (!isTaken(catalog, name)) return undefined;
  return indexOwner(catalog.tables.values(), name) ? 'index' : 'sequence';
}

function indexOwner(tables: Iterable<Table>, name: string): Table | undefined {
  return [...tables].find(({ indexes }) => indexes.some((index) => index.name === name));
}

function exists(change: Change, { object, ifExists }: Drop, name: string): boolean {
  const found =
    object !== 'function'
      ? kindOf(change, name)
      : change.catalog.functions.has(name)
        ? object
        : undefined;
  if (found !== undefined && found !== object) throw new SqlError('wrongObjectType');
  if (found !== undefined || ifExists) return found !== undefined;
  if (object === 'function') throw new SqlError('undefinedFunction');
  throw new SqlError(object === 'index' ? 'undefinedObject' : 'undefinedTable');
}

export function requireCascade(cascade: boolean): void {
  if (!cascade) throw new SqlError('dependentObjects');
}

/** Drops the views that pass the test, if CASCADE allows it. */
export function dropViews(
  change: Change,
  cascade: boolean,
  test: (view: NonNullable<Table['view']>) => boolean,
): void {
  const views = [...change.catalog.tables.values()].filter(({ view }) => view && test(view));
  if (views.length === 0) return;
  requireCascade(cascade);
  dropTables(change, views, cascade);
}

function dropTables(change: Change, doomed: readonly Table[], cascade: boolean): void {
  const names = new Set(doomed.map(({ name }) => name));
  for (const table of new Set(doomed)) {
    change.lock([table]);
    if (hasStorage(table)) change.steps.push({ kind: 'dropStorage', table });
    for (const { name } of table.sequences) change.steps.push({ kind: 'dropSequence', name });
    if (table.partitionOf === undefined || names.has(table.partitionOf.parent)) continue;
    const parent = change.table(table.partitionOf.parent);
    change.lock([parent, defaultPartition(change, parent) ?? parent]);
    change.update(parent.name, {
      partitions: parent.partitions.filter((name) => name !== table.name),
    });
  }
  const tables = new Map([...change.catalog.tables].filter(([name]) => !names.has(name)));
  change.catalog = { ...change.catalog, tables };
  dropViews(change, cascade, ({ query }) => {
    const counted = expressionsOf(query).some(
      (part) => part.kind === 'rowCount' && names.has(part.table),
    );
    return counted || (query.from?.kind === 'table' && names.has(query.from.name));
  });
}

function dropIndex(change: Change, name: string): void {
  const owner = indexOwner(change.catalog.tables.values(), name)!;
  const { constraint, parent } = owner.indexes.find((index) => index.name === name)!;
  if (constraint || parent !== undefined) throw new SqlError('dependentObjects');
  const doomed = new Set([name]);
  for (const table of change.family(owner.name)) {
    for (const index of table.indexes) if (doomed.has(index.parent ?? '')) doomed.add(index.name);
    change.lock([table]);
    change.update(table.name, {
      indexes: table.indexes.filter((index) => !doomed.has(index.name)),
    });
  }
}

function dropFunction(change: Change, name: string, cascade: boolean): void {
  const calls = (parts: Expression[]): boolean =>
    parts.some((part) => part.kind === 'userCall' && part.name === name);
  dropViews(change, cascade, ({ query }) => calls(expressionsOf(query)));
  for (const table of change.catalog.tables.values()) {
    const triggers = table.triggers.filter((trigger) => trigger.function !== name);
    const columns = table.columns.map((column) => {
      const { default: value, ...plain } = column;
      return value && calls(subexpressions(value)) ? plain : column;
    });
    if (
      triggers.length === table.triggers.length &&
      columns.every((column, at) => column === table.columns[at])
    )
      continue;
    requireCascade(cascade);
    change.lock([table]);
    change.update(table.name, { triggers, columns });
  }
  const functions = new Map([...change.catalog.functions].filter(([other]) => other !== name));
  change.catalog = { ...change.catalog, functions };
}
