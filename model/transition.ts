/** What one statement makes of a state. */
import { bind } from '../traces/binder/bind.js';
import type { Plan } from '../traces/binder/plan.js';
import { checkSession } from '../traces/binder/session.js';
import { SQLSTATE, SqlError } from '../traces/errors.js';
import type { Command, Statement } from '../traces/language/operation.js';
import { DONE } from '../traces/language/outcome.js';
import { type Answer, failure } from './answer.js';
import { Execution } from './execution.js';
import { type Hazard, newIndexHazard } from './hazards.js';
import { lockHazard, lockOrErrorHazards, withLocks } from './locks.js';
import { Notes } from './notes.js';
import {
  type State,
  databaseOf,
  failed,
  transactionOf,
  withDatabase,
  withTransaction,
} from './state.js';
import { runStep } from './steps.js';
import { afterSavepointCommand, begin } from './transaction.js';

export interface Transition {
  readonly answer: Answer;
  readonly state: State;
  readonly hazards?: readonly Hazard[];
}

export function transition(before: State, statement: Statement): Transition {
  const state = { ...before, orderLog: undefined };
  const transaction = transactionOf(state);
  const done = (next: State): Transition => ({ answer: { outcome: DONE }, state: next });
  checkSession(statement, {
    connection: state.connection,
    inTransaction: !!transaction,
    readOnly: !!transaction?.mode.readOnly,
  });
  try {
    if (
      transaction?.failed &&
      !['connection', 'commit', 'rollback', 'rollbackTo'].includes(statement.kind)
    ) {
      throw new SqlError('inFailedTransaction');
    }
    switch (statement.kind) {
      case 'connection':
        return done({ ...state, connection: statement.id });
      case 'begin':
        return done(withTransaction(state, transaction ?? begin(statement, state.durable)));
      case 'commit':
      case 'rollback': {
        const ended = withTransaction(state, undefined);
        return done(
          statement.kind === 'commit' && transaction?.failed === false
            ? withDatabase(ended, transaction.db)
            : ended,
        );
      }
      case 'savepoint':
      case 'release':
      case 'rollbackTo':
        return done(withTransaction(state, afterSavepointCommand(transaction, statement)));
      default:
        if (statement.kind === 'vacuum' && transaction) throw new SqlError('activeTransaction');
        return runCommand(state, statement);
    }
  } catch (error) {
    return { answer: failure(SqlError.from(error)), state: failed(state) };
  }
}

function runCommand(before: State, command: Command): Transition {
  let state = before;
  const transaction = transactionOf(state);
  if (transaction?.mode.repeatableRead && transaction.snapshot === undefined) {
    state = withTransaction(state, { ...transaction, snapshot: state.durable });
  }
  const current = databaseOf(state);
  let plan: Plan;
  try {
    plan = bind(current.catalog, command);
  } catch (caught) {
    const error = SqlError.from(caught);
    return {
      answer: failure(error),
      state: failed(state),
      hazards: lockOrErrorHazards(state, command),
    };
  }

  const db = current.copy(plan.catalog);
  const positions = new Map(state.positions);
  const notes = new Notes();
  notes.suspect(lockHazard(state, plan));
  let answer: Answer = { outcome: DONE };
  try {
    for (const step of plan.steps) {
      if (step.kind === 'lock') state = withLocks(state, step);
      else
        answer =
          runStep(new Execution(db, positions, notes), step, transaction?.savepoints.length ?? 0) ??
          answer;
    }
  } catch (error) {
    answer = failure(SqlError.from(error));
  }

  notes.suspect(newIndexHazard(current.catalog, db));
  if (notes.compressionDecided) {
    const tooBig = { sqlstate: SQLSTATE.programLimitExceeded, freedom: 'row too big' } as const;
    answer = { ...answer, rivals: [...(answer.rivals ?? []), tooBig] };
  }
  const { orderLog } = notes;
  const hazards = [...notes.hazards];
  if (answer.outcome.kind === 'error') return { answer, hazards, state: failed(before, positions) };
  return { answer, hazards, state: { ...withDatabase(state, db), positions, orderLog } };
}
