/**
 * Runs a trace on the model and on a target, in step, until they diverge.
 *
 * The runner reads tables of its own accord only after a recovery, at the end, and where the model
 * must learn what a freedom left open. A read sets hint bits, so more reads would hide crash bugs.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Freedom } from '../../model/judging/verdict.js';
import { InputError, Unsupported } from '../../traces/errors.js';
import {
  type Operation,
  type OperationOf,
  type Statement,
  crashDuring,
  isStatement,
} from '../../traces/language/operation.js';
import { DONE, type Outcome } from '../../traces/language/outcome.js';
import type { Trace } from '../../traces/language/trace.js';
import { Candidates, type Ruling } from './candidates.js';
import type { Progress, StorageFault, Witnessed } from './check.js';
import { type DeclaredRefusal, refusalMatching } from './declared.js';
import {
  type Divergence,
  type Finding,
  type Observed,
  type PlacedSql,
  type Property,
  digestOfRows,
  findingOf,
  physicalFinding,
} from './finding.js';
import { RefusedOperation, refuseUnlessInLanguage } from './refusal.js';
import { type InsertRecords, type Target, TargetUnavailable, modelFor } from './target.js';

/** An operation on which model and target agree. */
export interface CheckedOperation {
  /** Steps of any property but `outcome` are the runner's own. */
  readonly property: Property;
  readonly operation: Operation | Statement;
  /** With its rows only where the model adopts them: a long trace could not keep all. `digest` stands for them. */
  readonly outcome: Outcome;
  readonly digest?: string;
  readonly freedom?: string;
  /** Set if the target has refused it by design. `index` is its position in the trace. */
  readonly refused?: { readonly index: number; readonly as: DeclaredRefusal };
}

/** A trace with neither a finding nor a reason to be unsure has passed. */
export interface Result {
  readonly steps: readonly CheckedOperation[];
  readonly finding?: Finding;
  readonly unsure?: Unsure;
  /** The statements with no one right answer that checking went on past. */
  readonly hazards: readonly MetHazard[];
  /** How many of the trace's operations were reached. */
  readonly reached: number;
  readonly insertRecords?: InsertRecords;
  readonly witnessed?: Witnessed;
  /** Each time that one was met, by a statement or by the configuration's own SQL. */
  readonly refusals: readonly DeclaredRefusal[];
  readonly evidence?: number | undefined;
}

/** Follows the statements that run to their end, and the recoveries. */
export interface Watcher {
  beforeWork(): void;
  /** `during` are the candidates as the work began. `after` a recovery, they are no different. */
  afterWork(work: { index: number; during: Candidates; after?: Candidates }): void;
}

/**
 * COPY data must be inline. Throws `RefusedOperation` if the trace is outside the language. `model`
 * must be on the target's terms, with an empty database.
 */
export async function checkTrace(
  trace: Trace,
  target: Target,
  watcher?: Watcher,
  model = modelFor(target),
): Promise<Result> {
  if (trace.schema)
    throw new InputError(
      "a trace on a user's schema can only be run, replayed or shrunk, on a server",
    );
  const check = new Check(target, new Candidates([model.fork()]), watcher);
  const stop = await check.run(trace);
  if (stop?.unsure?.cause === 'freedom') refuseUnlessInLanguage(trace, target.release);
  const ofSteps = check.steps.flatMap(({ refused }) => refused?.as ?? []);
  return {
    steps: check.steps,
    refusals: [...ofSteps, ...(target.configuredSql ?? []).flatMap(({ refusal }) => refusal ?? [])],
    evidence: target.evidence,
    hazards: [...check.hazards.values()],
    reached: check.index + 1,
    insertRecords: target.insertRecords,
    witnessed: target.witnessed && { ...target.witnessed },
    ...stop,
  };
}

/** Nothing, if checking goes on. */
type Checked = Promise<Pick<Result, 'finding' | 'unsure'> | undefined>;

class Check {
  readonly steps: CheckedOperation[] = [];
  /** By the position of their statement. */
  readonly hazards = new Map<number, MetHazard>();
  index = -1;
  /** For each of the target's `configuredSql`, the position of its operation. */
  private readonly places: number[] = [];
  /** The freedom that the coming crash has to its name. */
  private pending: Freedom | undefined;
  private stopsOnError = false;
  /** Whether a statement has failed under `stopOnError`. */
  private isStopped = false;

  constructor(
    private readonly target: Target,
    private candidates: Candidates,
    private readonly watcher?: Watcher,
  ) {}

  async run(trace: Trace): Checked {
    const observed = await observe(() => this.target.reset(trace.settings).then(() => DONE));
    if (observed.kind === 'exception') {
      return this.diverged({ property: 'outcome', expected: DONE, observed });
    }
    for (const [index, operation] of trace.operations.entries()) {
      this.index = index;
      const strike = crashDuring(trace.operations, index);
      const stop = await this.perform(operation, strike);
      while (this.places.length < (this.target.configuredSql?.length ?? 0)) this.places.push(index);
      if (stop) return stop;
      const fault = strike ? undefined : await this.askWitnessAfter(operation);
      if (fault) return this.conclude(fault);
      // A crash that strikes the failed statement is a part of it.
      if (this.isStopped && !strike) break;
    }
    return this.conclude();
  }

  /** A witness is blamed only if the target itself is right. After an exception, none is left to ask. */
  private async conclude(earlier?: StorageFault): Checked {
    if (earlier?.property === EXCEPTION) return this.faulted(earlier);
    const stop = await this.finish();
    if (stop) return stop;
    const fault = earlier ?? (await this.askWitness({ moment: 'end' }));
    if (fault?.property === EXCEPTION) return this.faulted(fault);
    return (
      (await this.checkStorage('end')) ??
      this.faulted(fault ?? (await this.target.checkByRerun?.().catch(asFault)))
    );
  }

  private async askWitnessAfter(operation: Operation): Promise<StorageFault | undefined> {
    if (operation.kind === 'crash') return this.askWitness({ moment: 'recovered' });
    if (!isStatement(operation)) return undefined;
    // Upkeep may have touched any of a table's storage.
    if (operation.kind === 'afterLoad') return this.askWitness({ moment: 'statement' });
    return this.askWitness({ moment: 'statement', statement: operation });
  }

  private async askWitness(progress: Omit<Progress, 'model'>): Promise<StorageFault | undefined> {
    const { count, first } = this.candidates;
    const model = count === 1 ? first : undefined;
    return this.target.checkWitness?.({ ...progress, model }).catch(asFault);
  }

  private async perform(operation: Operation, strike?: OperationOf<'crash'>): Checked {
    switch (operation.kind) {
      case 'timing':
      case 'echo':
        return undefined;
      case 'stopOnError':
        this.stopsOnError = operation.on;
        return undefined;
      case 'crash':
        return (
          (await this.crash(operation)) ??
          (await this.readRecovered()) ??
          this.checkStorage('recovered')
        );
      default:
        return strike ? this.interrupt(operation, strike) : this.executeWatched(operation);
    }
  }

  /** Rows of a cut-off commit show that it got through. If only some are there, the others are missing. */
  private async readRecovered(): Checked {
    const open = this.candidates.count > 1 ? this.candidates.fork() : undefined;
    const start = this.steps.length;
    const stop = await this.read('recovery', this.candidates.afterRecovery());
    if (!open || !stop?.finding?.signature.endsWith('/extra-rows')) return stop;
    const firstSteps = this.steps.splice(start);
    const isProof = (read: Statement): number =>
      Number(isDeepStrictEqual(read, stop.finding!.operation));
    this.candidates = open;
    const again = await this.read(
      'recovery',
      open.afterRecovery().sort((a, b) => isProof(b) - isProof(a)),
    ).catch(() => undefined);
    if (again?.finding) return again;
    this.steps.splice(start, Infinity, ...firstSteps);
    return stop;
  }

  /** The rows of the writer's open transaction are checked, and then that they go away. A prepared one commits. */
  private async finish(): Checked {
    const ended = await this.executeAll(this.candidates.first.windingUp);
    if (ended) return ended;
    const { status } = this.candidates.first;
    return (
      (status === 'open' ? await this.audit() : undefined) ??
      (await this.executeAll(status === 'idle' ? [] : [{ kind: 'rollback' }])) ??
      (await this.executeAll(this.candidates.commitsOfPrepared())) ??
      this.audit()
    );
  }

  private async executeAll(statements: readonly Statement[]): Checked {
    for (const statement of statements) {
      const stop = await this.execute('final-state', statement);
      if (stop) return stop;
    }
    return undefined;
  }

  private async checkStorage(when: 'recovered' | 'end'): Checked {
    return this.faulted(await this.target.checkStorage?.(when).catch(asFault));
  }

  private async faulted(fault: StorageFault | undefined): Checked {
    return fault && this.found(physicalFinding(this.index, fault));
  }

  private audit(): Checked {
    return this.read('final-state', this.candidates.audit());
  }

  /** Lets the model learn what a freedom has left open, before anything can build on it. */
  private settle(): Checked {
    return this.read('freedom', this.candidates.observations());
  }

  private async read(property: Property, reads: readonly Statement[]): Checked {
    for (const read of reads) {
      const stop = await this.compare(property, read);
      if (stop) return stop;
    }
    return undefined;
  }

  private async execute(property: Property, statement: Statement): Checked {
    return (await this.compare(property, statement)) ?? this.settle();
  }

  private async executeWatched(statement: Statement): Checked {
    const { index, watcher } = this;
    if (!watcher) return this.execute('outcome', statement);
    const during = this.candidates.fork();
    watcher.beforeWork();
    const stop = await this.compare('outcome', statement);
    if (stop) return stop;
    watcher.afterWork({ index, during, after: this.candidates.fork() });
    return this.settle();
  }

  private async crash(operation: OperationOf<'crash'>): Checked {
    const { index, watcher } = this;
    this.candidates.crash();
    watcher?.beforeWork();
    const observed = await observe(() => this.target.crash(operation).then(() => DONE));
    if (observed.kind === 'exception') {
      return this.diverged({ property: 'recovery', operation, expected: DONE, observed });
    }
    watcher?.afterWork({ index, during: this.candidates.fork() });
    this.steps.push({ property: 'outcome', operation, outcome: DONE, freedom: this.pending });
    this.pending = undefined;
    return undefined;
  }

  /** Nothing is read between such a statement and its crash, even if it ends first. */
  private async interrupt(statement: Statement, crash: OperationOf<'crash'>): Checked {
    const { target, candidates } = this;
    if (!target.interrupt) return this.execute('outcome', statement);
    let cut, judge;
    try {
      cut = candidates.cutOff(statement);
      judge = candidates.predict(statement);
    } catch (error) {
      return this.leftLanguage(statement, error);
    }
    const observed = await observe(() => target.interrupt!(statement, crash));
    if (observed) return this.record('outcome', statement, observed, judge);
    if (cut.doubt) return this.inDoubt(statement, cut.doubt);
    if (cut.candidates.count > candidates.count) this.pending = 'unacknowledged commit';
    this.candidates = cut.candidates;
    return undefined;
  }

  private async compare(property: Property, statement: Statement): Checked {
    let judge;
    try {
      // The model goes first, so that nothing outside the language ever reaches the target.
      judge = this.candidates.predict(statement);
    } catch (error) {
      return this.leftLanguage(statement, error);
    }
    const observed = await observe(() => this.target.execute(statement));
    return this.record(property, statement, observed, judge);
  }

  private async record(
    property: Property,
    operation: Statement,
    answer: Observed,
    judge: (observed: Observed) => Ruling,
  ): Checked {
    // To refuse one of the runner's own reads would leave the rows unchecked.
    const mayRefuse = answer.kind === 'error' && property === 'outcome';
    const refusal = mayRefuse ? refusalMatching(answer, this.target.refusals) : undefined;
    const observed: Observed = mayRefuse && refusal ? { ...answer, isDeclared: true } : answer;
    const { agrees, expected, freedom, hazard, doubt, isRefusal } = judge(observed);
    if (doubt) return this.inDoubt(operation, doubt);
    const isForgone = this.target.forgoes?.some((each) => each === freedom);
    if (observed.kind === 'exception' || !agrees || isForgone) {
      return this.diverged({ property, operation, expected, observed: answer });
    }
    const { index } = this;
    this.isStopped ||= this.stopsOnError && property === 'outcome' && observed.kind === 'error';
    if (hazard) this.hazards.set(index, { index, ...hazard });
    const isAdopted = operation.kind === 'readSequence' || freedom || hazard?.differs;
    const digest = observed.kind === 'rows' ? digestOfRows(observed.rows) : undefined;
    const outcome = observed.kind === 'rows' && !isAdopted ? { ...observed, rows: [] } : observed;
    const refused = isRefusal && refusal && { refused: { index, as: refusal } };
    this.steps.push({ property, operation, freedom, outcome, digest, ...refused });
    return undefined;
  }

  private async inDoubt(statement: Statement, reason: string): Checked {
    return { unsure: { cause: 'hazard', index: this.index, statement, reason } };
  }

  private async leftLanguage(statement: Statement, error: unknown): Checked {
    const { index } = this;
    if (!(error instanceof Unsupported)) throw error;
    const hasStrayed =
      this.steps.some(({ freedom, refused }) => freedom ?? refused) ||
      [...this.hazards.values()].some(({ differs }) => differs);
    if (!hasStrayed) throw new RefusedOperation(index, error);
    return { unsure: { cause: 'freedom', index, statement, reason: error.message } };
  }

  private async diverged(divergence: Omit<Divergence, 'index'>): Checked {
    return this.found(findingOf({ ...divergence, index: this.index }));
  }

  private async found(finding: Finding): Checked {
    const configured = (this.target.configuredSql ?? []).flatMap(
      ({ sql, refusal }, at): PlacedSql[] =>
        refusal ? [] : [{ index: this.places[at] ?? this.index, sql }],
    );
    return { finding: configured.length > 0 ? { ...finding, configured } : finding };
  }
}

const EXCEPTION = 'exception';

function asFault(error: unknown): StorageFault {
  if (isNoFinding(error)) throw error;
  return { property: EXCEPTION, detail: String(error) };
}

function isNoFinding(error: unknown): boolean {
  return error instanceof TargetUnavailable || error instanceof InputError;
}

async function observe<T>(action: () => Promise<T>): Promise<T | Observed> {
  try {
    return await action();
  } catch (error) {
    if (isNoFinding(error)) throw error;
    return { kind: 'exception', message: String(error) };
  }
}

export interface Counterexample {
  readonly trace: Trace;
  readonly finding: Finding;
  /** The target's answers before the finding. A known bug is predicted from the state that they imply. */
  readonly steps?: readonly CheckedOperation[] | undefined;
}

/** Why a trace ends with no verdict on the target. */
export interface Unsure {
  /**
   * `hazard`: the target differs where an open order may decide which rows there are, or success.
   * `freedom`: an answer that a freedom or a declared refusal allows leads to a statement that the language leaves out.
   */
  readonly cause: 'hazard' | 'freedom';
  /** The position of that statement in the trace. */
  readonly index: number;
  readonly statement: Statement;
  readonly reason: string;
}

/** A statement with no one right answer. Only what hangs on its hazard was left open. */
export interface MetHazard {
  /** Its position in the trace. */
  readonly index: number;
  readonly reason: string;
  /** Whether the target gave another of the right answers than the model's own. */
  readonly differs: boolean;
}
