/** Unique keys and foreign keys: when a row breaks one, and when that is found out. */
import {
  type ForeignKey,
  type Index,
  type Table,
  leavesOf,
  positionOf,
  tableNamed,
} from '../../traces/binder/catalog.js';
import { isArbiter } from '../../traces/binder/conflicts.js';
import type { Load, StepOf } from '../../traces/binder/plan.js';
import { SqlError, Unsupported } from '../../traces/errors.js';
import { dataTypeOf } from '../../traces/values/type.js';
import type { Row } from '../../traces/values/value.js';
import { type Database, type Key, widened } from '../state/database.js';
import { Rows } from '../state/rows.js';
import { StoreError } from './events.js';
import type { Execution, KeyCheck } from './execution.js';

/** A string that equal keys share. A key with a NULL in it has none, since it equals no other. */
export function keyOf(leaf: Table, columns: readonly string[], stored: Row): string | undefined {
  const row = widened(leaf, stored);
  const positions = columns.map((name) => positionOf(leaf, name));
  if (positions.some((at) => row[at] === null)) return undefined;
  return JSON.stringify(
    positions.map((at) => String(dataTypeOf(leaf.columns[at]!.type).key(row[at]!))),
  );
}

function holds(leaf: Table, rows: Rows, columns: readonly string[], key: string): boolean {
  // ADD COLUMN's defaults are a part of old rows' keys, so the name of the lookup includes them.
  const name = columns.map((each) => `${positionOf(leaf, each)}${keyOf(leaf, [each], [])}`).join();
  return rows.hasKey(name, (row) => keyOf(leaf, columns, row) ?? '', key);
}

function isDuplicate(leaf: Table, { unique, columns }: Index, rows: Rows, row: Row): boolean {
  const key = unique && keyOf(leaf, columns, row);
  return key !== undefined && holds(leaf, rows, columns, key);
}

/** Whether the key is taken. If another writer has taken it and not yet committed, the row would have to wait. */
function isTaken({ db, rivals }: Execution, leaf: Table, index: Index, row: Row): boolean {
  if (isDuplicate(leaf, index, db.storage(leaf).rows, row)) return true;
  for (const rival of rivals) {
    const rows = rival.db.storages.get(leaf.name)?.rows;
    if (!rows || !isDuplicate(leaf, index, rows, row)) continue;
    // Its row may or may not be in a buffer still.
    if (rival.isBesideOpenCopy)
      throw new Unsupported("one key in an open COPY and in another writer's rows");
    throw new StoreError('lockNotAvailable', leaf, row);
  }
  return false;
}

/** Whether ON CONFLICT DO NOTHING skips the row. */
export function isConflict(run: Execution, { onConflict }: Load, leaf: Table, row: Row): boolean {
  const index =
    onConflict &&
    leaf.indexes.find((each) => isArbiter(onConflict, each) && isTaken(run, leaf, each, row));
  if (index === undefined) return false;
  const isOld =
    run.firing.depth === 0 && isDuplicate(leaf, index, run.snapshot.storage(leaf).rows, row);
  if (!isOld) run.journal.emit({ kind: 'counted', leaves: [leaf], byKey: true });
  return true;
}

export function checkUnique(run: Execution, leaf: Table, row: Row): void {
  if (leaf.indexes.some((index) => !index.deferral && isTaken(run, leaf, index, row)))
    throw new StoreError('uniqueViolation', leaf, row);
}

/**
 * Foreign keys and deferrable unique ones are checked by AFTER ROW triggers of the server's own. These
 * are the ones that a row fires at the end of its statement. `earlier` are the leaf's rows before it.
 */
export function keyChecksOf(db: Database, leaf: Table, earlier: Rows, row: Row): KeyCheck[] {
  const repeated = leaf.indexes.filter(
    (index) => index.deferral && isDuplicate(leaf, index, earlier, row),
  );
  const checks = [
    ...repeated.map((key) => ({ name: `${key.primary ? 'PK' : 'Unique'}_ConstraintTrigger`, key })),
    ...(leaf.foreignKeys ?? []).map((key) => ({ name: 'RI_ConstraintTrigger', key })),
  ];
  return checks.filter(({ key }) => !putsOff(db, leaf, key));
}

export function runKeyCheck(
  { db, journal }: Execution,
  leaf: Table,
  { key }: KeyCheck,
  row: Row,
): void {
  // No load deletes a row, so a duplicate is still one.
  if (!('table' in key)) throw new SqlError('uniqueViolation');
  journal.emit({ kind: 'counted', leaves: referencedLeaves(db, key), byKey: true });
  checkReference(db, leaf, key, row);
}

function referencedLeaves({ catalog }: Database, key: ForeignKey): Table[] {
  return leavesOf(catalog, tableNamed(catalog, key.table));
}

function checkReference(db: Database, leaf: Table, key: ForeignKey, row: Row): void {
  const wanted = keyOf(leaf, key.columns, row);
  if (wanted === undefined) return;
  if (
    !referencedLeaves(db, key).some((each) =>
      holds(each, db.storage(each).rows, key.references, wanted),
    )
  )
    throw new SqlError('foreignKeyViolation');
}

/** Checks every row under the table. */
export function verifyKey(db: Database, table: Table, key: Key): void {
  for (const leaf of leavesOf(db.catalog, table)) {
    let earlier = new Rows();
    for (const row of db.rows(leaf)) {
      if ('table' in key) checkReference(db, leaf, key, row);
      else if (isDuplicate(leaf, key, earlier, row)) throw new SqlError('uniqueViolation');
      earlier = earlier.plus(row);
    }
  }
}

function isDeferred({ deferrals: { all, named } }: Database, key: Key): boolean {
  return key.deferral !== undefined && (named?.get(key) ?? all ?? key.deferral === 'deferred');
}

/** If the key is deferred, notes that it must hold for the table by the commit. */
export function putsOff(db: Database, table: Table, key: Key): boolean {
  if (!isDeferred(db, key)) return false;
  const { owed } = db.deferrals;
  if (!owed?.has(key)) db.deferrals = { ...db.deferrals, owed: new Map(owed).set(key, table) };
  return true;
}

/** A key that becomes immediate is checked at once. A commit says ALL IMMEDIATE. */
export function setConstraints(
  { db, journal }: Pick<Execution, 'db' | 'journal'>,
  { keys, deferred }: Omit<StepOf<'setConstraints'>, 'kind'>,
): void {
  const { all, named = [], owed = [] } = db.deferrals;
  db.deferrals = keys
    ? { all, named: new Map([...named, ...keys.map((key) => [key, deferred] as const)]) }
    : { all: deferred };
  const due = [...owed].filter(([key, table]) => !putsOff(db, table, key));
  journal.eachRow([due], ([key, table]) => verifyKey(db, table, key));
}
