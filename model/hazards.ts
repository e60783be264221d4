/**
 * Some SQL has no one right answer: it hangs on the plan or on physical order. The model still
 * gives an answer, and names the hazard so that nobody is held to it.
 */
import {
  type Catalog,
  type Index,
  type Table,
  columnNamed,
  familyOf,
  hasStorage,
  positionOf,
} from '../traces/binder/catalog.js';
import { checksOf } from '../traces/binder/checks.js';
import { generatedOf } from '../traces/binder/defaults.js';
import type { Query } from '../traces/binder/plan.js';
import type { SqlError } from '../traces/errors.js';
import { evaluate } from '../traces/expressions/compile.js';
import { type Scalar, partsOf } from '../traces/expressions/scalar.js';
import { storedBytes } from '../traces/values/type.js';
import type { Row } from '../traces/values/value.js';
import { type Database, widened } from './database.js';
import { errorsOf, mixed } from './errors.js';
import type { Execution } from './execution.js';
import { type Fit, fitOf } from './freedoms/row-too-big.js';

export const HAZARDS = {
  scanOrder: 'the order of a table scan decides the result',
  errorOrder: 'the order of rows decides which error comes first',
  plan: 'the plan decides whether an error is raised',
  afterOrder: 'the order of AFTER ROW triggers has effects beyond a plain log',
  origin: "where a value came from decides the row's size",
  longKey: 'compression decides whether an index key fits',
  locks: 'the plan decides which locks are taken',
  lockOrError: 'a lock conflict and another error race',
} as const;
export type Hazard = (typeof HAZARDS)[keyof typeof HAZARDS];

/** These leave open only which error is raised. Success is still wrong. */
export function mustStillFail(hazard: string): boolean {
  return hazard === HAZARDS.errorOrder || hazard === HAZARDS.lockOrError;
}

/** Evaluating one of these a second time could change the database. */
function isRepeatable(scalar: Scalar): boolean {
  return partsOf(scalar).every(({ kind }) => kind !== 'nextval' && kind !== 'rowCount');
}

/** To spare itself a scan, a server may reason from a table's checks, and so fold their constants. */
export function brokenCheckHazard({ catalog }: Database, table: Table): Hazard | undefined {
  return errorsOf(familyOf(catalog, table), checksOf).length > 0 ? HAZARDS.plan : undefined;
}

/** Some releases fold a table's generated columns as an INSERT starts, and others at its first row. */
export function brokenGenerationHazard(table: Table): Hazard | undefined {
  return errorsOf([table], generatedOf).length > 0 ? HAZARDS.plan : undefined;
}

/** A planner reorders AND and OR, prunes partitions and reads min and max from an index. */
export function queryHazard(
  run: Execution,
  query: Query,
  input: Iterable<Row>,
): Hazard | undefined {
  const { from, where, aggregates, outputs, orderBy } = query;
  if (from.kind === 'table' && where && brokenCheckHazard(run.db, from.table)) return HAZARDS.plan;
  const fallible = (scalars: readonly Scalar[]): Scalar[] =>
    scalars.filter((each) => 'args' in each && isRepeatable(each));
  const operands = fallible(
    (where ? partsOf(where) : []).flatMap((part) =>
      part.kind === 'and' || part.kind === 'or' ? part.args : [],
    ),
  );
  const filters = fallible(where ? [where] : []);
  const computed = fallible(
    aggregates.length > 0
      ? aggregates.map(({ argument }) => argument)
      : [...outputs, ...orderBy.map(({ key }) => key)],
  );
  const unordered = from.kind === 'table' || from.kind === 'transition';
  if (operands.length === 0 && (!unordered || filters.length + computed.length === 0))
    return undefined;
  const maySkipRows =
    from.kind === 'table' &&
    (from.table.indexes.length > 0 || from.table.partitionBy !== undefined);

  const errors: SqlError[] = [];
  for (const row of input) {
    const errorsIn = (scalars: readonly Scalar[]): SqlError[] =>
      errorsOf(scalars, (each) => evaluate(each, row, run));
    const inFilter = errorsIn(filters);
    if (errorsIn(operands).length > 0 || (inFilter.length > 0 && maySkipRows)) return HAZARDS.plan;
    const passes =
      inFilter.length === 0 && filters.every((filter) => evaluate(filter, row, run) === true);
    errors.push(...(passes ? errorsIn(computed) : inFilter));
  }
  return unordered && mixed(errors) ? HAZARDS.errorOrder : undefined;
}

const MAX_SURE_KEY_BYTES = 2600;

export function sizeHazard(leaf: Table, row: Row, fit: Fit): Hazard | undefined {
  if (fit !== 'fits' && fitOf(leaf, row, true) !== fit) return HAZARDS.origin;
  return leaf.indexes.some((index) => hasLongKey(leaf, index, row)) ? HAZARDS.longKey : undefined;
}

function hasLongKey(leaf: Table, { columns }: Index, row: Row): boolean {
  const sizes = columns.map((name) => {
    const value = row[positionOf(leaf, name)]!;
    return 8 + (value === null ? 0 : storedBytes(columnNamed(leaf, name).type, value));
  });
  return sizes.reduce((sum, size) => sum + size) > MAX_SURE_KEY_BYTES;
}

export function newIndexHazard(before: Catalog, db: Database): Hazard | undefined {
  if (before === db.catalog) return undefined;
  const takesLongKey = [...db.catalog.tables.values()].filter(hasStorage).some((leaf) => {
    const added = leaf.indexes.filter(
      (index) => !before.tables.get(leaf.name)?.indexes.includes(index),
    );
    const storage = db.storages.get(leaf.name);
    const rows = added.length > 0 && storage ? [...storage.rows.all(), ...storage.deleted] : [];
    return added.some((index) => rows.some((row) => hasLongKey(leaf, index, widened(leaf, row))));
  });
  return takesLongKey ? HAZARDS.longKey : undefined;
}

/** A value read from a table may arrive compressed, and stay so even in a PLAIN column. */
export function originHazard(
  fromStorage: boolean,
  errors: readonly SqlError[],
): Hazard | undefined {
  return fromStorage && errors.some(({ condition }) => condition === 'programLimitExceeded')
    ? HAZARDS.origin
    : undefined;
}
