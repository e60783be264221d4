/** ADD COLUMN and DROP COLUMN. Neither moves a column, so old tuples stay readable. */
import { SqlError, Unsupported } from '../errors.js';
import { evaluate } from '../expressions/compile.js';
import { type Scalar, partsOf } from '../expressions/scalar.js';
import type { Alteration } from '../language/definition.js';
import { type Expression, subexpressions } from '../language/expression.js';
import { type Table, columnNamed, hasStorage, leavesOf, liveColumns } from './catalog.js';
import type { Change } from './change.js';
import { MAX_COLUMNS, columnOf, finishColumn } from './create-table.js';
import { defaultOf } from './defaults.js';
import { dropViews, requireCascade } from './drop.js';
import { SYSTEM_COLUMNS } from './scope.js';

export type AlterationOf<K extends Alteration['kind']> = Extract<Alteration, { kind: K }>;

export function hasColumn(table: Table, name: string): boolean {
  return liveColumns(table).some((column) => column.name === name);
}

/** Returns whether each row needs a value of its own, which takes a rewrite. */
export function addColumn(
  change: Change,
  tableName: string,
  { column: definition }: AlterationOf<'addColumn'>,
): boolean {
  const table = change.table(tableName);
  const { name } = definition;
  const added = columnOf(definition);
  if (table.partitionOf) throw new SqlError('wrongObjectType');
  if (SYSTEM_COLUMNS.includes(name) || hasColumn(table, name))
    throw new SqlError('duplicateColumn');
  if (table.columns.length >= MAX_COLUMNS) throw new SqlError('tooManyColumns');
  change.lock(change.family(tableName));
  change.update(tableName, { columns: [...table.columns, added] });
  finishColumn(change, tableName, definition);

  const column = columnNamed(change.table(tableName), name);
  const fallback = defaultOf(change.catalog, column);
  const rewrites = column.generated !== undefined || variesByRow(change, table, fallback);
  for (const member of change.family(tableName)) {
    const missing = hasStorage(member) && !rewrites ? evaluate(fallback, []) : null;
    const earlier = member.name === tableName ? table.columns : member.columns;
    change.update(member.name, {
      columns: [...earlier, { ...column, ...(missing !== null && { missing }) }],
    });
  }
  return rewrites;
}

function variesByRow({ catalog }: Change, table: Table, fallback: Scalar): boolean {
  const own = leavesOf(catalog, table).map(({ name }) => name);
  return (
    partsOf(fallback).filter((part) => {
      if (part.kind !== 'rowCount') return part.kind === 'nextval';
      const { from } = part.query;
      if (
        from.kind === 'table' &&
        leavesOf(catalog, from.table).some(({ name }) => own.includes(name))
      ) {
        throw new Unsupported('adding a column whose default counts its own table');
      }
      return true;
    }).length > 0
  );
}

export function dropColumn(
  change: Change,
  tableName: string,
  action: AlterationOf<'dropColumn'>,
): void {
  const { column: name, ifExists, cascade = false } = action;
  const table = change.table(tableName);
  if (SYSTEM_COLUMNS.includes(name)) throw new SqlError('featureNotSupported');
  if (ifExists && !hasColumn(table, name)) return;
  columnNamed(table, name);
  const family = change.family(tableName);
  if (table.partitionOf || family.some(({ partitionBy }) => partitionBy?.columns.includes(name))) {
    throw new SqlError('invalidTableDefinition');
  }
  change.lock(family);
  for (const member of family) removeColumn(change, member.name, name, cascade);
  if (liveColumns(change.table(tableName)).length === 0)
    throw new Unsupported('a table without columns');
}

function removeColumn(change: Change, tableName: string, name: string, cascade: boolean): void {
  const uses = (expression: Expression): boolean =>
    subexpressions(expression).some((part) => part.kind === 'column' && part.name === name);
  for (const other of change.table(tableName).columns) {
    if (!other.generated || !uses(other.generated)) continue;
    requireCascade(cascade);
    removeColumn(change, tableName, other.name, cascade);
  }
  dropViews(change, cascade, ({ query: { from }, reads }) => {
    return from?.kind === 'table' && from.name === tableName && reads.includes(name);
  });
  const { checks, indexes, sequences } = change.table(tableName);
  for (const sequence of sequences) {
    if (sequence.column === name) change.steps.push({ kind: 'dropSequence', name: sequence.name });
  }
  change.update(tableName, {
    checks: checks.filter(({ condition }) => !uses(condition)),
    indexes: indexes.filter(({ columns }) => !columns.includes(name)),
    sequences: sequences.filter(({ column }) => column !== name),
  });
  change.updateColumn(tableName, name, ({ type }) => ({ name: '(dropped)', type, dropped: true }));
}
