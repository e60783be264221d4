/** ALTER TABLE. The actions change the catalog in passes, and then each leaf's rows are seen to once. */
import { SqlError, Unsupported } from '../errors.js';
import { fold } from '../expressions/fold.js';
import type { Scalar } from '../expressions/scalar.js';
import type { Alteration } from '../language/definition.js';
import type { OperationOf } from '../language/operation.js';
import { LAYOUT, VARIABLE } from '../values/type.js';
import { type Column, type Table, columnNamed, hasStorage, positionOf } from './catalog.js';
import type { Change } from './change.js';
import { type AlterationOf, addColumn, dropColumn, hasColumn } from './column-history.js';
import { addConstraints, checkFillfactor, setNotNull } from './create-table.js';
import { defaultOf, generationOf } from './defaults.js';
import { openTable } from './names.js';
import type { ColumnValue } from './plan.js';

/** What the actions leave for the rows. */
interface Pending {
  /** New columns that need a value for each row. */
  readonly filled: string[];
  readonly checks: Scalar[];
  verifies: boolean;
}

function passOf(action: Alteration): number {
  if (action.kind === 'dropColumn' || (action.kind === 'setDefault' && !action.value)) return 0;
  return action.kind === 'addColumn' ? 1 : 2;
}

export function alterTable(
  change: Change,
  { table: name, actions, matview }: OperationOf<'alterTable'>,
): void {
  const table = openTable(change.catalog, name);
  if (matview && !table.view?.materialized) throw new SqlError('wrongObjectType');
  const isStorageOnly = actions.every(
    ({ kind }) => kind === 'setStorage' || kind === 'setFillfactor',
  );
  if (table.view && !table.view.materialized) throw new Unsupported('ALTER TABLE on a view');
  if (table.view && !isStorageOnly) throw new SqlError('wrongObjectType');
  if (actions.some(({ kind }) => kind !== 'setFillfactor')) change.lock([table]);

  const pending: Pending = { filled: [], checks: [], verifies: false };
  for (const action of actions.toSorted((a, b) => passOf(a) - passOf(b)))
    alter(change, name, action, pending);

  const leaves = change.family(name).filter(hasStorage);
  // Constants fail here even if there are no rows.
  if (leaves.length > 0) pending.checks.forEach(fold);
  // A rewrite builds its indexes afterwards; otherwise a new index comes before the rows are checked.
  const firstIndex = change.steps.findIndex(({ kind }) => kind === 'verifyUnique');
  const indexes =
    pending.filled.length > 0 && firstIndex >= 0 ? change.steps.splice(firstIndex) : [];
  change.steps.push(...indexes.filter(({ kind }) => kind !== 'verifyUnique'));
  for (const leaf of leaves) {
    const fills = pending.filled.map((column) => fillOf(change, leaf, column));
    // A generated column may read a column that is filled beside it.
    const isGenerated = ({ position }: ColumnValue): number =>
      Number(!!leaf.columns[position]!.generated);
    fills.sort((a, b) => isGenerated(a) - isGenerated(b));
    if (fills.length > 0) change.steps.push({ kind: 'rewrite', table: leaf, fills });
    if (pending.verifies) change.steps.push({ kind: 'verifyRows', table: leaf });
  }
  change.steps.push(...indexes.filter(({ kind }) => kind === 'verifyUnique'));
}

function fillOf({ catalog }: Change, leaf: Table, name: string): ColumnValue {
  const column = columnNamed(leaf, name);
  const value = column.generated ? generationOf(leaf, column) : defaultOf(catalog, column);
  return { position: positionOf(leaf, name), value: fold(value) };
}

function alter(change: Change, table: string, action: Alteration, pending: Pending): void {
  switch (action.kind) {
    case 'addColumn':
      if (action.ifNotExists && hasColumn(change.table(table), action.column.name)) return;
      if (addColumn(change, table, action)) pending.filled.push(action.column.name);
      pending.checks.push(...addConstraints(change, table, action.constraints));
      pending.verifies ||= action.constraints.length > 0 || action.column.notNull === true;
      return;
    case 'addConstraint':
      pending.checks.push(...addConstraints(change, table, [action.constraint]));
      pending.verifies = true;
      return;
    case 'setNotNull':
      pending.verifies = true;
      return setNotNull(change, table, action.column);
    case 'dropColumn':
      return dropColumn(change, table, action);
    case 'setDefault':
      if (pending.filled.includes(action.column))
        throw new Unsupported('SET DEFAULT beside an ADD COLUMN that rewrites');
      return updateEverywhere(change, table, action.column, (old) =>
        withDefault(change, old, action),
      );
    case 'setStorage':
      return updateEverywhere(change, table, action.column, (old) => {
        const isVarlena = LAYOUT[old.type.name].widthBytes === VARIABLE;
        if (!isVarlena && action.storage !== 'plain') throw new SqlError('featureNotSupported');
        return { ...old, storage: action.storage };
      });
    case 'setFillfactor':
      checkFillfactor(action.fillfactor, change.table(table));
      return change.update(table, { fillfactor: action.fillfactor });
  }
}

function updateEverywhere(
  change: Change,
  table: string,
  column: string,
  update: (old: Column) => Column,
): void {
  columnNamed(change.table(table), column);
  change.lock(change.family(table));
  for (const member of change.family(table)) change.updateColumn(member.name, column, update);
}

function withDefault(
  { catalog }: Change,
  old: Column,
  { value }: AlterationOf<'setDefault'>,
): Column {
  const { default: _value, sequence: _sequence, ...rest } = old;
  if (old.generated) throw new SqlError('syntaxError');
  const column = { ...rest, ...(value && { default: value }) };
  defaultOf(catalog, column);
  return column;
}
