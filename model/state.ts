/**
 * The whole state of the specification.
 *
 * A state is immutable. A statement works on a copy of its database, which it keeps only if it
 * succeeds; a commit makes the writer's database the durable one; a crash keeps nothing else.
 */
import { WRITER } from '../traces/language/operation.js';
import { Database } from './database.js';
import type { OrderLog } from './freedoms/after-row-order.js';
import { positionsAfterCrash, positionsAfterFailure } from './freedoms/sequence-position.js';
import type { Positions } from './sequences.js';
import { type Transaction, afterError } from './transaction.js';
import { afterCommit, afterCrash, seenThrough } from './visibility.js';

export interface State {
  readonly durable: Database;
  readonly connection: number;
  /** By connection. */
  readonly transactions: readonly (Transaction | undefined)[];
  readonly positions: Positions;
  /** Set while the order of the last statement's AFTER ROW triggers is only the model's guess. */
  readonly orderLog?: OrderLog | undefined;
}

export const INITIAL: State = {
  durable: new Database(),
  connection: WRITER,
  transactions: [],
  positions: new Map(),
};

export function transactionOf(state: State): Transaction | undefined {
  return state.transactions[state.connection];
}

export function withTransaction(state: State, transaction: Transaction | undefined): State {
  const transactions = [...state.transactions];
  transactions[state.connection] = transaction;
  return { ...state, transactions };
}

/** The database as the current connection sees it. */
export function databaseOf(state: State): Database {
  const transaction = transactionOf(state);
  if (state.connection === WRITER) return transaction?.db ?? state.durable;
  return transaction?.snapshot ? seenThrough(transaction.snapshot, state.durable) : state.durable;
}

export function withDatabase(state: State, db: Database): State {
  const transaction = transactionOf(state);
  if (state.connection !== WRITER) return state;
  return transaction
    ? withTransaction(state, { ...transaction, db })
    : { ...state, durable: afterCommit(db) };
}

export function crashed({ durable, positions, orderLog, transactions }: State): State {
  const logSurvives = transactions[WRITER] === undefined && !orderLog?.table.unlogged;
  return {
    ...INITIAL,
    durable: afterCrash(durable),
    positions: positionsAfterCrash(positions, durable),
    orderLog: logSurvives ? orderLog : undefined,
  };
}

/** The state after a statement that started in `before` has failed, leaving sequences at `positions`. */
export function failed(before: State, positions?: Positions): State {
  const transaction = transactionOf(before);
  const state = withTransaction(
    { ...before, orderLog: undefined },
    transaction && afterError(transaction),
  );
  return positions
    ? { ...state, positions: positionsAfterFailure(before.positions, positions) }
    : state;
}
