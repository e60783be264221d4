/**
 * The specification, as a runner calls it. Each folder imports only from those above it:
 *
 *   state/     plain data: rows, sequences, transactions, and what a snapshot or a crash leaves
 *   rules/     what a statement does, one row at a time. Start at insert.ts, then load.ts
 *   judging/   what else a right server may answer, read from the events that the rules emit
 */
import {
  type Catalog,
  type Table,
  hasStorage,
  tablesMentioning,
} from '../traces/binder/catalog.js';
import { Unsupported } from '../traces/errors.js';
import { SECOND_WRITER, type Statement, WRITER, isWriter } from '../traces/language/operation.js';
import { DONE, type Outcome } from '../traces/language/outcome.js';
import { positionIn, positionsAfterCrash, rangeOf, statesAtCutOff } from './judging/freedoms.js';
import {
  type Guess,
  type GuessedState,
  type LeafGuess,
  contentsOf,
  guessAfterCrash,
  settler,
} from './judging/guess.js';
import { ofTrueSnapshots, portablePossibilitiesOf } from './judging/portable.js';
import { type Possibilities, possibilitiesOf } from './judging/possibilities.js';
import { HAZARDS, type Verdict, agrees } from './judging/verdict.js';
import { eventsOf } from './rules/events.js';
import { lastPartOf } from './rules/open-copy.js';
import { type Database, type Sequence, spellPosition } from './state/database.js';
import {
  PREPARED,
  type Transaction,
  WRITING,
  asOutsideReader,
  crashed,
  databaseOf,
  initialState,
  transactionOf,
  withDatabase,
} from './state/state.js';

export type { Verdict } from './judging/verdict.js';

export interface Prediction {
  /** What one row at a time gives. */
  readonly outcome: Outcome;
  /** Why the statement has no one right answer, if it has none. */
  readonly hazard?: string | undefined;
  /** How many queries of the statement have scanned rows that it stores itself. */
  readonly counts?: () => number;
  /** Where `observed` is right too, the model adopts it. Call it before the next statement. */
  judge(observed: Outcome): Verdict;
}

/** A read by which the model learns what a freedom or a hazard left open. */
export interface Observation extends Prediction {
  readonly statement: Statement;
}

export function selectAll({ name }: Table): Statement {
  return { kind: 'select', query: { items: [{ kind: 'star' }], from: { kind: 'table', name } } };
}

export class Model {
  /** While it is set, `observations` need not look through the sequences for an unsure one. */
  private positionsAreSure = true;
  protected state: GuessedState;

  /**
   * `release` is the major version of PostgreSQL whose answers it gives. The default is 15. If it
   * `isPortable`, it accepts the answers of any right SQL engine. If it `isBeyondHeap`, rows may be
   * kept by an access method that freezes nothing, and so gives each reader its true snapshot.
   */
  constructor(
    release?: number,
    private readonly isPortable = false,
    private readonly isBeyondHeap = false,
  ) {
    this.state = initialState(release);
  }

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

  get committed(): Database {
    return this.state.durable;
  }

  /** What the first writer with an open transaction sees, or else what is committed. */
  get written(): Database {
    return this.writing[0]?.db ?? this.state.durable;
  }

  /** The tables that a writer may have locked against readers. */
  get locked(): string[] {
    return this.writing.flatMap(({ locks }) =>
      locks.flatMap(({ table, isExclusive }) => (isExclusive ? table : [])),
    );
  }

  /** The statements that end each open COPY and the second writer's transaction, and come back to the first writer. */
  get windingUp(): Statement[] {
    const ends = [SECOND_WRITER, WRITER].flatMap((id): Statement[] => {
      const transaction = this.state.transactions[id];
      const open = transaction?.openCopy;
      const rollsBack = id === SECOND_WRITER && transaction && !open?.isAlone;
      const own = [
        ...(open ? [lastPartOf(open)] : []),
        ...(rollsBack ? [{ kind: 'rollback' } as const] : []),
      ];
      return own.length > 0 ? [{ kind: 'connection', id }, ...own] : [];
    });
    return ends.length > 0 || this.connection !== WRITER
      ? [...ends, { kind: 'connection', id: WRITER }]
      : [];
  }

  get preparedAs(): string | undefined {
    return this.state.transactions[PREPARED]?.preparedAs;
  }

  private get writing(): Transaction[] {
    return WRITING.flatMap((place) => this.state.transactions[place] ?? []);
  }

  /** An independent model, on a further connection whose snapshot is of what was `committed` once. */
  readerSince(committed: Database): Model {
    return this.fork(asOutsideReader(this.state, committed));
  }

  /** An independent model in the same state. */
  fork(state: GuessedState = this.state): this {
    const twin: this = Object.create(Object.getPrototypeOf(this));
    return Object.assign(twin, this, { state });
  }

  /** Throws Unsupported, and changes nothing, if the statement is outside the language. */
  execute(statement: Statement): Prediction {
    const { all, events, hazard, mayAlsoGive, ofEveryOrder, ifRefused } =
      this.possibilities(statement);
    this.state = all[0]!.state;
    this.positionsAreSure &&= !hazard && all.every(({ answer }) => answer.outcome.kind !== 'error');
    // These may bring other sequences into sight.
    if (statement.kind === 'connection' || statement.kind === 'endPrepared')
      this.positionsAreSure = false;
    return {
      outcome: all[0]!.answer.outcome,
      hazard,
      counts: () => eventsOf(events, 'counted').filter(({ byKey }) => !byKey).length,
      judge: (observed) => {
        const complete = ofEveryOrder();
        const matches = (complete ?? all).filter(({ answer }) => agrees(answer, observed));
        const [found] = matches;
        if (found === undefined) {
          const failing = all.find(({ answer }) => answer.outcome.kind === 'error');
          if (this.isPortable && observed.kind === 'error' && failing) {
            this.state = failing.state;
            return { agrees: true, freedom: 'any error' };
          }
          const refused = observed.kind === 'error' && observed.isDeclared && ifRefused();
          if (refused) {
            this.state = refused;
            this.positionsAreSure = false;
            return { agrees: true, isRefusal: true };
          }
          const isOpen = !complete && mayAlsoGive(observed);
          return { agrees: false, doubt: isOpen ? (hazard ?? HAZARDS.drawnValue) : undefined };
        }
        const { state } = found;
        const ends = complete && matches.map((match) => databaseOf(match.state));
        this.state = state.guess ? { ...state, guess: { ...state.guess, ends } } : state;
        if (agrees(all[0]!.answer, observed)) return { agrees: true };
        return {
          agrees: true,
          freedom: found.freedom,
          hazard: found.hazard ?? (complete && hazard),
        };
      },
    };
  }

  protected possibilities(statement: Statement): Possibilities {
    const before = { ...this.state, guess: undefined };
    if (this.isPortable) return portablePossibilitiesOf(before, statement);
    const own = possibilitiesOf(before, statement);
    if (!this.isBeyondHeap) return own;
    return { ...own, all: [...own.all, ...ofTrueSnapshots(before, statement)] };
  }

  crash(): void {
    this.positionsAreSure = false;
    this.state = this.afterCrash();
  }

  protected afterCrash(): GuessedState {
    const state = crashed(this.state);
    return { ...state, positions: positionsAfterCrash(state), guess: guessAfterCrash(this.state) };
  }

  /**
   * A new model for each state that a crash in the course of the statement may leave.
   * There is a `doubt` if the statement could have committed something that none of them has.
   */
  cutOff(statement: Statement): { models: Model[]; doubt?: string | undefined } {
    const before = { ...this.state, guess: undefined };
    const { all, hazard, mayAlsoGive } = this.possibilities(statement);
    const ends = all.map(({ state }) => state);
    const models = statesAtCutOff(before, ends).map((state) => this.fork(state));
    for (const model of models) model.crash();
    const mayCommit = all[0]!.answer.outcome.kind === 'error' && mayAlsoGive(DONE);
    return { models, doubt: mayCommit && this.status === 'idle' ? hazard : undefined };
  }

  /**
   * The reads that show everything stored, and the other relations that `alsoReads` names. Each
   * leaves a transaction that is open as it was.
   */
  audit(alsoReads: (name: string) => boolean = () => false): Statement[] {
    const isReadable = (table: Table): boolean =>
      !table.view?.unpopulated || this.status === 'idle';
    const tables = [...this.catalog.tables.values()];
    const reads = tables
      .filter((table) => hasStorage(table) || table.foreign || alsoReads(table.name))
      .filter(isReadable)
      .map(selectAll);
    // Inside a transaction, only one of a foreign table and its backing table may be readable.
    // That holds even once the foreign table has been dropped.
    const isPlain =
      tables.every(({ foreign, temp }) => !foreign && !temp) &&
      [...databaseOf(this.state).uses].every(([, use]) => use === 'changed');
    return isPlain ? reads : reads.filter((read) => this.takes(read));
  }

  private takes(statement: Statement): boolean {
    try {
      return Boolean(this.fork().execute(statement));
    } catch (error) {
      if (error instanceof Unsupported) return false;
      throw error;
    }
  }

  /** What to ask the target, and have judged, before the next operation. Do not `execute` these. */
  observations(): Observation[] {
    if (
      !isWriter(this.connection) ||
      this.status === 'failed' ||
      transactionOf(this.state)?.openCopy
    )
      return [];
    const { positions, guess } = this.state;
    // Only PostgreSQL can be asked where a sequence stands.
    const isAsked = !this.positionsAreSure && !this.isPortable;
    const isInSight = (name: string): boolean =>
      this.connection === WRITER || !tablesMentioning(this.catalog, name).some(({ temp }) => temp);
    const unsure = [...(isAsked ? databaseOf(this.state).sequences : [])].filter(
      ([name, sequence]) => positions.get(sequence)!.range !== undefined && isInSight(name),
    );
    this.positionsAreSure = unsure.length === 0;
    const settle = guess && settler(guess);
    return [
      ...(guess?.leaves.map((leaf) => this.observeRows(guess, leaf, settle!)) ?? []),
      ...unsure.map(([name, sequence]) => this.observePosition(name, sequence)),
    ];
  }

  private observePosition(name: string, sequence: Sequence): Observation {
    const guess = this.state.positions.get(sequence)!;
    const { least, most } = rangeOf(guess);
    return {
      statement: { kind: 'readSequence', sequence: name },
      outcome: spellPosition(guess.last),
      judge: (observed) => {
        const last = positionIn(observed) ?? -1;
        if (last < least || last > most) {
          return { agrees: false, nearest: spellPosition(last < least ? least : most) };
        }
        this.state = {
          ...this.state,
          positions: this.state.positions.fork().set(sequence, { last }),
        };
        return last === guess.last
          ? { agrees: true }
          : { agrees: true, freedom: 'sequence position' };
      },
    };
  }

  private observeRows(
    guess: Guess,
    part: LeafGuess,
    settle: ReturnType<typeof settler>,
  ): Observation {
    const own = contentsOf(databaseOf(this.state), part.leaf);
    return {
      statement: selectAll(part.leaf),
      outcome: own.outcome,
      judge: (observed) => {
        const db = databaseOf(this.state).copy();
        const positions = this.state.positions.fork();
        if (!settle(part, db, positions, observed)) {
          const isOpen = guess.decidesRows && !guess.ends && observed.kind === 'rows';
          return { agrees: false, doubt: isOpen ? guess.excuse.hazard : undefined };
        }
        this.state = { ...withDatabase(this.state, db), positions, guess: undefined };
        return agrees(own, observed) ? { agrees: true } : { agrees: true, ...guess.excuse };
      },
    };
  }
}
