/** Hazards that come from what the model cannot see of a server: its plans, and its compression. */
import {
  type Catalog,
  type Index,
  type Table,
  familyOf,
  perTable,
} from '../../traces/binder/catalog.js';
import { checksOf } from '../../traces/binder/checks.js';
import { generatedOf } from '../../traces/binder/defaults.js';
import { bindKeyPart } from '../../traces/binder/keys.js';
import type { Plan } from '../../traces/binder/plan.js';
import { SqlError, orError } from '../../traces/errors.js';
import { evaluate } from '../../traces/expressions/compile.js';
import {
  type Environment,
  type Query,
  type Scalar,
  constant,
  partsOf,
  partsOfAll,
  positionsRead,
  seesOwnRows,
} from '../../traces/expressions/scalar.js';
import { dataTypeOf } from '../../traces/values/type.js';
import type { Row, Value } from '../../traces/values/value.js';
import { type Event, type EventOf, eventsOf, rowsToStore } from '../rules/events.js';
import { mayFit } from '../rules/row-size.js';
import type { Work } from '../rules/transition.js';
import { widened } from '../state/database.js';

/** Tries every item, and returns one SQL error of each kind that they raise. */
export function errorsOf<T>(items: Iterable<T>, attempt: (item: T) => unknown): SqlError[] {
  const errors = new Map<string, SqlError>();
  for (const item of items) {
    const error = orError(() => void attempt(item));
    if (error) errors.set(error.sqlstate, error);
  }
  return [...errors.values()];
}

/**
 * Hazard: a planner folds constants early, reorders AND and OR, prunes partitions, and reads min and
 * max from an index. These are the errors that some plan meets, whether or not the model does.
 */
export function errorsOfPlans(
  { catalog, consulted = [] }: Plan,
  events: readonly Event[],
): SqlError[] {
  // To spare itself a scan, a server may reason from a table's checks, and so fold their constants.
  const inChecks = (table: Table): SqlError[] => errorsOf(familyOf(catalog, table), checksOf);
  return [
    ...errorsOf(consulted, checksOf),
    ...eventsOf(events, 'step').flatMap(({ step }) =>
      step.kind === 'verifyBounds' || step.kind === 'verifyRows' ? inChecks(step.table) : [],
    ),
    // Some releases fold a table's generated columns as an INSERT starts, and others at its first row.
    ...errorsOf(eventsOf(events, 'load'), ({ load }) => generatedOf(load.table)),
    ...eventsOf(events, 'filtered')
      .filter(({ query }) => query.where ?? findsExtremes(query))
      .flatMap((filter) => [
        ...(filter.query.from.kind === 'table' ? inChecks(filter.query.from.table) : []),
        ...errorsOfOperands(filter),
        ...errorsWithoutRow(filter),
      ]),
  ];
}

/** A planner may find each min and max as the first row in its order that is not NULL. */
function findsExtremes({ aggregates }: Query): boolean {
  return aggregates.length > 0 && aggregates.every(({ name }) => name === 'min' || name === 'max');
}

/** A volatile count may give another value when it is evaluated a second time. */
function isRepeatable(scalar: Scalar): boolean {
  return !seesOwnRows(scalar) && partsOf(scalar).every(({ kind }) => kind !== 'nextval');
}

function errorsOfOperands({ query, input, environment }: EventOf<'filtered'>): SqlError[] {
  const operands = (query.where ? partsOf(query.where) : [])
    .flatMap((part) => (part.kind === 'and' || part.kind === 'or' ? part.args : []))
    .filter((operand) => 'args' in operand && isRepeatable(operand));
  return operands.flatMap((operand) =>
    errorsOf(rowsOf(input), (row) => evaluate(operand, row, environment)),
  );
}

/** A server may work out a part that reads no column just once, for an estimate or ahead of the scan. */
function errorsWithoutRow({ query, environment }: EventOf<'filtered'>): SqlError[] {
  const extremes = findsExtremes(query) ? query.aggregates.map(({ argument }) => argument) : [];
  const parts = partsOfAll([...extremes, ...(query.where ? [query.where] : [])]).filter(
    (part) => 'args' in part && isRepeatable(part) && positionsRead([part]).length === 0,
  );
  return errorsOf(parts, (part) => evaluate(part, [], environment));
}

function* rowsOf(groups: Iterable<Row[]>): Generator<Row> {
  for (const group of groups) yield* group;
}

/** Whether the row passes under a plan that never meets its error, if there can be such a plan. */
export function passesUnevaluated(obstacle: EventOf<'filterFailed'>): boolean | undefined {
  const { query, row, environment } = obstacle;
  const { from, where, aggregates } = query;
  const mayStopEarly =
    from.kind === 'table' &&
    findsExtremes(query) &&
    (from.table.indexes.length > 0 ||
      from.table.partitionBy !== undefined ||
      positionsRead(aggregates.map(({ argument }) => argument)).length === 0);
  const { value, mustFail } = withoutErrors(where!, row, environment);
  return mustFail && !mayStopEarly ? undefined : value === true;
}

/** The value if whatever fails gives NULL, and whether some part fails in every order of evaluation. */
function withoutErrors(
  scalar: Scalar,
  row: Row,
  environment: Environment,
): { value: Value; fails: boolean; mustFail: boolean } {
  const args = 'args' in scalar ? scalar.args : [];
  const parts = args.map((arg) => withoutErrors(arg, row, environment));
  const known = { ...scalar, args: args.map(({ type }, at) => constant(type, parts[at]!.value)) };
  const value = orError(() => evaluate(known, row, environment));
  if (value instanceof SqlError) return { value: null, fails: true, mustFail: true };
  const failing = parts.filter(({ fails }) => fails);
  // Two operands that fail may also contradict each other, which a planner sees without a row.
  const isDecidedWithout =
    (scalar.kind === 'and' || scalar.kind === 'or') &&
    (failing.length > 1 ||
      parts.some((part) => !part.fails && part.value !== (scalar.kind === 'and')));
  const mustFail = !isDecidedWithout && failing.some((part) => part.mustFail);
  return { value, fails: failing.length > 0, mustFail };
}

/**
 * Hazard: PL/pgSQL may or may not plan a trigger's statement anew. The binder's plan-cache.ts says
 * when. The first runs are sure to get custom plans, but which rows come first may be open.
 */
export function mayUseOtherPlan(
  { plans, events }: Work,
  { ownError, error, isPastCustomPlans }: EventOf<'otherPlan'>,
): boolean {
  if (error && error.condition === ownError?.condition) return false;
  if (isPastCustomPlans === undefined) return true;
  // A custom plan that could be made avoids every error that the generic one avoids.
  if (!error && !ownError) return false;
  return isPastCustomPlans(plans) && eventsOf(events, 'unordered', 'afterRows').length > 0;
}

export function errorsOfOtherPlans(work: Work): SqlError[] {
  return eventsOf(work.events, 'otherPlan').flatMap((event) =>
    event.error && mayUseOtherPlan(work, event) ? [event.error] : [],
  );
}

/** Hazard: a value read from a table may arrive compressed, and stay so even in a PLAIN column. */
export function fitsByOrigin(
  { steps }: Plan,
  { leaf, row, inTrigger }: EventOf<'tooBig'>,
): boolean {
  const readsTable = steps.some(
    (step) =>
      step.kind === 'rewrite' ||
      (step.kind === 'load' &&
        step.source.kind === 'query' &&
        step.source.query.from.kind === 'table'),
  );
  return mayFit(leaf, row, readsTable || inTrigger ? 'compressed' : 'packed');
}

/** Hazard: a new row, or an old one in a new index, has a key that fits only if it compresses. */
export function hasLongKey(before: Catalog, { events, db }: Work): boolean {
  const takesLongKey = ({ leaf, row }: { leaf: Table; row: Row }): boolean =>
    leaf.indexes.some((index) => isLongKey(leaf, index, row));
  if (rowsToStore(events).some(takesLongKey)) return true;
  if (db.catalog === before) return false;
  return db.catalog.tables.keysChangedSince(before.tables).some((name) => {
    const leaf = db.catalog.tables.get(name);
    if (leaf === undefined) return false;
    const storage = db.storages.get(name);
    const old = before.tables.get(name)?.indexes ?? [];
    const added = leaf.indexes.filter((index) => !old.includes(index));
    const rows = added.length > 0 && storage ? [...storage.rows.all(), ...storage.deleted] : [];
    return added.some((index) => rows.some((row) => isLongKey(leaf, index, widened(leaf, row))));
  });
}

/** A hash index keeps only a hash. BRIN and GiST keep two values for each key, a least and a greatest. */
const MAX_SURE_KEY_BYTES = { btree: 2600, gin: 2600, hash: Infinity, brin: 3900, gist: 1200 };

const storedParts = perTable(
  (leaf) =>
    new Map(
      leaf.indexes.map((index) => {
        const { keys = index.columns, include = [] } = index.variety ?? {};
        return [index, [...keys, ...include].map((part) => bindKeyPart(leaf, part))];
      }),
    ),
);

function isLongKey(leaf: Table, index: Index, row: Row): boolean {
  const sizes = storedParts(leaf)
    .get(index)!
    .map((part) => {
      const value = evaluate(part, row);
      return 8 + (value === null ? 0 : dataTypeOf(part.type).storedBytes(value));
    });
  return (
    sizes.reduce((sum, size) => sum + size) > MAX_SURE_KEY_BYTES[index.variety?.method ?? 'btree']
  );
}
