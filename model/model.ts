/**
 * The specification. Start at `insertRow` in insert.ts; this file is the transaction around it.
 *
 * A database is plain data. A statement works on a copy, which it keeps only if it succeeds; a
 * commit makes the transaction's database the durable one; and a crash keeps nothing else.
 */
import { bind } from '../traces/binder/bind.js';
import type { Catalog } from '../traces/binder/catalog.js';
import { SqlError } from '../traces/errors.js';
import type { Command, Statement } from '../traces/language/operation.js';
import { DONE, type Outcome } from '../traces/language/outcome.js';
import { type Answer, type Verdict, failure, judge } from './answer.js';
import { Database } from './database.js';
import { runStep } from './steps.js';

export type { Verdict } from './answer.js';

export interface Prediction {
  readonly outcome: Outcome;
  /** Why the statement has no one right answer, if it has none. */
  readonly hazard: string | undefined;
  judge(observed: Outcome): Verdict;
}

interface Transaction {
  readonly db: Database;
  readonly failed: boolean;
}

export class Model {
  private durable = new Database();
  private transaction: Transaction | undefined;

  get catalog(): Catalog {
    return (this.transaction?.db ?? this.durable).catalog;
  }

  get status(): 'idle' | 'open' | 'failed' {
    return this.transaction === undefined ? 'idle' : this.transaction.failed ? 'failed' : 'open';
  }

  /** An independent model in the same state. */
  fork(): Model {
    return Object.assign(new Model(), this);
  }

  /** Throws Unsupported, and changes nothing, if the statement is outside the language. */
  execute(statement: Statement): Prediction {
    const answer = this.answer(statement);
    if (answer.outcome.kind === 'error') this.transaction &&= { ...this.transaction, failed: true };
    return { outcome: answer.outcome, hazard: answer.hazard, judge: (seen) => judge(answer, seen) };
  }

  crash(): void {
    this.transaction = undefined;
  }

  /** The reads that show everything stored. */
  audit(): Statement[] {
    return [...this.catalog.tables.values()]
      .filter((table) => table.partitionBy === undefined)
      .map(({ name }) => ({
        kind: 'select',
        query: { items: [{ kind: 'star' }], from: { kind: 'table', name } },
      }));
  }

  private answer(statement: Statement): Answer {
    const { transaction } = this;
    if (statement.kind === 'commit' || statement.kind === 'rollback') {
      if (statement.kind === 'commit' && transaction?.failed === false) {
        this.durable = transaction.db.committed();
      }
      this.transaction = undefined;
    } else if (transaction?.failed) {
      return failure(new SqlError('inFailedTransaction'));
    } else if (statement.kind === 'begin') {
      this.transaction ??= { db: this.durable, failed: false };
    } else {
      return this.run(statement);
    }
    return { outcome: DONE };
  }

  private run(command: Command): Answer {
    let plan;
    try {
      plan = bind(this.catalog, command);
    } catch (error) {
      return failure(SqlError.from(error));
    }
    const db = (this.transaction?.db ?? this.durable).copy(plan.catalog);
    let answer: Answer = { outcome: DONE };
    for (const step of plan.steps) {
      answer = runStep(db, step);
      if (answer.outcome.kind === 'error') return answer;
    }
    if (this.transaction === undefined) this.durable = db.committed();
    else this.transaction = { db, failed: false };
    return answer;
  }
}
