/**
 * The specification. Start at `insertRow` in insert.ts, go on to load.ts and triggers.ts, and then
 * to state.ts for the transactions around them. This file is what a runner calls.
 */
import { type Catalog, type Table, hasStorage } from '../traces/binder/catalog.js';
import { type Statement, WRITER } from '../traces/language/operation.js';
import type { Outcome } from '../traces/language/outcome.js';
import { MODEL_RELEASE, differenceOn } from '../traces/releases.js';
import { type Answer, type Verdict, judge, textRow } from './answer.js';
import { type OrderLog, interleavedAs } from './freedoms/after-row-order.js';
import {
  allowedPosition,
  spellLeastPosition,
  spellPosition,
} from './freedoms/sequence-position.js';
import { statesAfterCutOff } from './freedoms/unacknowledged-commit.js';
import { mustStillFail } from './hazards.js';
import type { Sequence } from './sequences.js';
import {
  INITIAL,
  type State,
  crashed,
  databaseOf,
  failed,
  transactionOf,
  withDatabase,
} from './state.js';
import { transition } from './transition.js';

export type { Verdict } from './answer.js';

export interface Prediction {
  readonly outcome: Outcome;
  /** Why the statement has no one right answer, if it has none. Its effects are then unsure too. */
  readonly hazard?: string | undefined;
  /** Set if success is wrong even so. */
  readonly mustFail?: boolean;
  /** Where a freedom allows `observed`, the model adopts it. Call it before the next statement. */
  judge(observed: Outcome): Verdict;
}

/** A read by which the model learns what a freedom left open. */
export interface Observation extends Prediction {
  readonly statement: Statement;
}

function selectAll({ name }: Table): Statement {
  return { kind: 'select', query: { items: [{ kind: 'star' }], from: { kind: 'table', name } } };
}

export class Model {
  private state: State = INITIAL;

  /** `release` is the target's major version. Where it differs from 15, the model names a hazard. */
  constructor(private readonly release: number = MODEL_RELEASE) {}

  get catalog(): Catalog {
    return databaseOf(this.state).catalog;
  }

  get connection(): number {
    return this.state.connection;
  }

  get status(): 'idle' | 'open' | 'failed' {
    const transaction = transactionOf(this.state);
    return transaction === undefined ? 'idle' : transaction.failed ? 'failed' : 'open';
  }

  get savepoints(): string[] {
    return transactionOf(this.state)?.savepoints.map(({ name }) => name) ?? [];
  }

  /** An independent model in the same state. */
  fork(): Model {
    const twin = new Model(this.release);
    twin.state = this.state;
    return twin;
  }

  /** Throws Unsupported, and changes nothing, if the statement is outside the language. */
  execute(statement: Statement): Prediction {
    const before = this.state;
    const { catalog, storages } = databaseOf(before);
    const { answer, hazards = [], state } = transition(before, statement);
    const difference = differenceOn(this.release, {
      statement,
      catalog,
      errors: answer.errors ?? [],
      hasSnapshots: before.transactions.some((transaction) => transaction?.snapshot),
      isRewritten: (table) => storages.get(table)?.rewritten === true,
    });
    const doubts = difference === undefined ? hazards : [difference, ...hazards];
    this.state = state;
    const judgeAndAdopt = (observed: Outcome): Verdict => {
      const verdict = judge(answer, observed);
      const failedInstead = verdict.agrees && observed.kind !== answer.outcome.kind;
      if (failedInstead) this.state = failed(before, state.positions);
      return verdict;
    };
    return {
      outcome: answer.outcome,
      hazard: doubts[0],
      mustFail: answer.outcome.kind === 'error' && doubts.every(mustStillFail),
      judge: judgeAndAdopt,
    };
  }

  crash(): void {
    this.state = crashed(this.state);
  }

  /** A model for each state that a crash in the course of the statement may leave. This one stays. */
  cutOff(statement: Statement): { models: Model[]; hazard?: string | undefined } {
    const finished = this.fork();
    const { hazard, mustFail } = finished.execute(statement);
    const models = statesAfterCutOff(this.state, finished.state).map((state) => {
      const twin = this.fork();
      twin.state = state;
      return twin;
    });
    const mayCommit = statement.kind !== 'select' && !mustFail && this.status === 'idle';
    return { models, hazard: mayCommit ? hazard : undefined };
  }

  /**
   * The reads that show everything stored, and the other relations that `alsoReads` names. Each
   * leaves a transaction that is open as it was.
   */
  audit(alsoReads: (name: string) => boolean = () => false): Statement[] {
    const isReadable = (table: Table): boolean =>
      !table.view?.unpopulated || this.status === 'idle';
    const isWanted = (table: Table): boolean => hasStorage(table) || alsoReads(table.name);
    return [...this.catalog.tables.values()].filter(isWanted).filter(isReadable).map(selectAll);
  }

  /** What to ask the target, and have judged, before the next operation. Do not `execute` these. */
  observations(): Observation[] {
    if (this.connection !== WRITER || this.status === 'failed') return [];
    const { positions, orderLog } = this.state;
    const unsure = [...databaseOf(this.state).sequences].filter(
      ([, each]) => positions.get(each)!.atLeast !== undefined,
    );
    return [
      ...(orderLog ? [this.observeOrder(orderLog)] : []),
      ...unsure.map(([name, sequence]) => this.observePosition(name, sequence)),
    ];
  }

  private observePosition(name: string, sequence: Sequence): Observation {
    const guess = this.state.positions.get(sequence)!;
    return {
      statement: { kind: 'readSequence', sequence: name },
      outcome: spellPosition(guess),
      judge: (observed) => {
        const last = allowedPosition(guess, observed);
        if (last === undefined) return { agrees: false, least: spellLeastPosition(guess) };
        this.state = {
          ...this.state,
          positions: new Map(this.state.positions).set(sequence, { last }),
        };
        return last === guess.last
          ? { agrees: true }
          : { agrees: true, freedom: 'sequence position' };
      },
    };
  }

  private observeOrder(log: OrderLog): Observation {
    const { table, entries } = log;
    const db = databaseOf(this.state).copy();
    const holding = (): Answer => {
      const rows = db.rows(table).map((row) => textRow(table, row));
      return { outcome: { kind: 'rows', rows }, ties: [rows.length] };
    };
    const guess = holding();
    return {
      statement: selectAll(table),
      outcome: guess.outcome,
      judge: (observed) => {
        const reordered = interleavedAs(log, observed.kind === 'rows' ? observed.rows : []);
        db.setRows(table, [...db.rows(table).slice(0, -entries.length), ...reordered]);
        this.state = { ...withDatabase(this.state, db), orderLog: undefined };
        if (judge(guess, observed).agrees) return { agrees: true };
        return judge(holding(), observed).agrees
          ? { agrees: true, freedom: 'AFTER ROW order' }
          : { agrees: false };
      },
    };
  }
}
