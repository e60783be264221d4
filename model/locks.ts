/** Only the writer changes anything, so the one conflict is between its DDL and a reader. */
import type { Plan, Step } from '../traces/binder/plan.js';
import { SqlError } from '../traces/errors.js';
import { type Command, WRITER } from '../traces/language/operation.js';
import { HAZARDS, type Hazard } from './hazards.js';
import { type State, transactionOf, withTransaction } from './state.js';

function heldByOtherSide({ connection, transactions }: State): string[] {
  return transactions.flatMap((other, id) =>
    (id === WRITER) !== (connection === WRITER) ? (other?.locks ?? []) : [],
  );
}

/** Nobody waits: a conflict is an error at once. */
export function withLocks(state: State, { mode, tables }: Extract<Step, { kind: 'lock' }>): State {
  if (mode === 'read' && state.connection === WRITER) return state;
  if (heldByOtherSide(state).some((table) => tables.includes(table)))
    throw new SqlError('lockNotAvailable');
  const transaction = transactionOf(state);
  return withTransaction(
    state,
    transaction && { ...transaction, locks: [...transaction.locks, ...tables] },
  );
}

export function lockHazard(state: State, { steps }: Plan): Hazard | undefined {
  const mayMeetReader = heldByOtherSide(state).length > 0 || transactionOf(state) !== undefined;
  const isUnsure =
    state.connection === WRITER ? mayMeetReader && steps.some(mayNotDescend) : steps.some(mayPrune);
  return isUnsure ? HAZARDS.locks : undefined;
}

/** A reader does not lock the partitions that it prunes, and may lock a partition's ancestors. */
function mayPrune(step: Step): boolean {
  if (step.kind !== 'select') return false;
  const { from, where } = step.query;
  if (from.kind !== 'table') return where !== undefined;
  return from.table.partitionBy !== undefined && (where ?? from.table.partitionOf) !== undefined;
}

/** If a default partition's constraints prove its rows in bounds, its own partitions stay unlocked. */
function mayNotDescend(step: Step): boolean {
  if (step.kind !== 'verifyBounds') return false;
  const { partitions, partitionOf, checks, columns } = step.table;
  const isConstrained = checks.length > 0 || columns.some(({ notNull }) => notNull);
  return partitions.length > 0 && partitionOf?.bound.kind === 'default' && isConstrained;
}

/** A server takes its locks part of the way through the checks that the binder makes. */
export function lockOrErrorHazards(state: State, command: Command): Hazard[] {
  const neverWaits = [
    'insertValues',
    'insertSelect',
    'copy',
    'delete',
    'select',
    'createTable',
    'createTableAs',
  ];
  if (state.connection === WRITER && neverWaits.includes(command.kind)) return [];
  return heldByOtherSide(state).length > 0 ? [HAZARDS.lockOrError] : [];
}
