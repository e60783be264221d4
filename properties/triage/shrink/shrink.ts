/**
 * Shrinks the trace itself, not the random choices that made it, so it also works on a trace read
 * from disk. Any edit is worth trying: the model either gives it an outcome or calls it unsupported.
 * A run on the target is what costs most, so the model sees each candidate first.
 */
import { setImmediate } from 'node:timers/promises';
import { isWithin } from '../../../traces/features.js';
import { crashDuring } from '../../../traces/language/operation.js';
import type { Trace } from '../../../traces/language/trace.js';
import { UndeclaredRefusal } from '../../core/declared.js';
import { traceFingerprint } from '../../core/digest.js';
import { type Finding, isPlainerForm } from '../../core/finding.js';
import { RefusedOperation } from '../../core/refusal.js';
import { type Counterexample, type Watcher, checkTrace } from '../../core/run-trace.js';
import type { Target } from '../../core/target.js';
import { type Subject, intercepted } from '../../targets/subject.js';
import { unlessAborted } from '../abort.js';
import { FIRST_GUESSES, GUESSES_BY_KIND, type Guess, LAST_GUESSES } from './guesses.js';
import type { Limits } from './limits.js';
import { type ModelStep, runOnModel, stepsToShow } from './model-run.js';
import { type Origin, PASSES, candidatesOf, withFewerSettings } from './passes.js';
import { SchemaSearch } from './schema.js';
import type { Simplify } from './simplify.js';
import { namesIn, reachOf } from './slice.js';

export interface Shrunk extends Counterexample {
  /** Set if time ran out, or the signal came, while there were still edits to try. */
  readonly cutShort?: boolean;
}

/** Returns the smallest trace found that fails in the same way. */
export async function shrink(
  original: Counterexample,
  subject: Subject,
  limits: Limits,
): Promise<Shrunk> {
  const search = original.trace.schema
    ? new SchemaSearch(original, subject.target, limits)
    : new Search(original, subject, limits);
  const isFinished = await unlessAborted(limits.signal, () => search.run());
  return { ...search.best, cutShort: !isFinished };
}

class Search {
  best: Counterexample;
  private readonly deadlineMs: number;
  private isOutOfTime = false;
  private steps: readonly ModelStep[] | undefined;
  /** Never trying a trace twice saves time, and ends the search even if two edits undo each other. */
  private readonly tried = new Set<string>();
  /** A failure among other relations is another failure, whatever its signature. */
  private readonly reach: ReadonlySet<string>;

  constructor(
    original: Counterexample,
    private readonly subject: Subject,
    private readonly limits: Limits,
  ) {
    this.deadlineMs = performance.now() + limits.limitMs;
    this.reach = reachOf(original.trace.operations, namesIn(original.finding.operation));
    this.best = this.adopt(original);
  }

  /** Says whether it has had enough time. */
  async run(): Promise<boolean> {
    await this.tryEach(FIRST_GUESSES);
    await this.exhaust([withFewerSettings]);
    await this.tryEach(GUESSES_BY_KIND);
    await this.exhaust(PASSES);
    await this.tryEach(LAST_GUESSES);
    return !this.isOutOfTime;
  }

  private isOver(): boolean {
    const { signal, suffices } = this.limits;
    if (signal?.aborted || suffices?.(this.best)) return true;
    return (this.isOutOfTime = performance.now() >= this.deadlineMs);
  }

  private async tryEach(guesses: readonly Guess[]): Promise<void> {
    for (const guess of guesses) {
      if (this.isOver()) return;
      const operations = guess({ ...this.best, steps: this.steps });
      await this.improves({ ...this.best.trace, operations });
    }
  }

  /** After each improvement, the candidates are those of the new best. */
  private async exhaust(passes: readonly Simplify<Trace>[], start?: Origin): Promise<void> {
    for (const { candidate, origin } of candidatesOf(this.best.trace, start, passes)) {
      if (this.isOver()) return;
      if (await this.improves(candidate)) return this.exhaust(passes, origin);
    }
  }

  private async improves(candidate: Trace): Promise<boolean> {
    const { profile, target } = this.subject;
    const { trace, steps } = this.worthRunning(candidate) ?? {};
    if (trace === undefined || !this.isFirstTry(trace) || !isWithin(profile, trace)) return false;
    // The engine never waits, so without a turn of the event loop no signal would be heard.
    await setImmediate();
    const failure = await attempt(trace, target, this.best.finding);
    if (failure === undefined || !isPlainerForm(failure.finding, this.best.finding)) return false;
    if (!this.isInReach(namesIn(failure.finding.operation))) return false;
    if ((await this.limits.keeps?.(failure)) === false) return false;
    this.best = this.adopt(failure, steps);
    return true;
  }

  /** The part of the candidate in which the model leaves room for the finding, if there is one. */
  private worthRunning(candidate: Trace): { trace: Trace; steps?: ModelStep[] } | undefined {
    if (this.steps === undefined) return { trace: candidate };
    const steps = runOnModel(candidate.operations, this.subject.target.release, this.steps);
    const length = steps && stepsToShow(steps, this.best.finding, this.isInReach);
    if (steps === undefined || length === undefined) return undefined;
    const operations = steps.map(({ operation }) => operation);
    return { trace: upTo(length - 1, { ...candidate, operations }), steps };
  }

  private adopt(failure: Counterexample, ran?: ModelStep[]): Counterexample {
    const { finding } = failure;
    const trace = upTo(finding.index, failure.trace);
    this.isFirstTry(trace);
    const { operations } = trace;
    const steps =
      ran?.slice(0, operations.length) ?? runOnModel(operations, this.subject.target.release);
    // Through a freedom or a cut-off commit, the target may have left the model's own course.
    const isForeseen = steps && stepsToShow(steps, finding, this.isInReach) === steps.length;
    this.steps = isForeseen ? steps : undefined;
    return { trace, finding, steps: failure.steps };
  }

  private isFirstTry(trace: Trace): boolean {
    const { size } = this.tried;
    return this.tried.add(traceFingerprint(trace)).size > size;
  }

  private readonly isInReach = (names: readonly string[]): boolean =>
    this.reach.size === 0 || names.some((name) => this.reach.has(name));
}

function upTo(index: number, trace: Trace): Trace {
  // The fault that a statement meets is written after it.
  const end = index + (crashDuring(trace.operations, index) ? 2 : 1);
  return { ...trace, operations: trace.operations.slice(0, end) };
}

class Passed extends Error {}

/**
 * One run of a candidate on the target, with no work that could not give the finding in question.
 * A candidate that differs only after a hazard has no finding either, and is dropped with the rest.
 */
async function attempt(
  trace: Trace,
  target: Target,
  { property, operation }: Finding,
): Promise<Counterexample | undefined> {
  const stopAtEnd: Watcher = {
    beforeWork() {},
    afterWork({ index }) {
      if (index === trace.operations.length - 1) throw new Passed();
    },
  };
  const needsNoReads =
    operation?.kind === 'crash' || (property === 'outcome' && operation?.kind !== 'select');
  const watcher = needsNoReads ? stopAtEnd : undefined;
  try {
    const checked = property === 'physical' ? target : withoutLastStorageCheck(target);
    const { finding, steps } = await checkTrace(trace, checked, watcher);
    return finding && { trace, finding, steps };
  } catch (error) {
    // An edit may give a table that the configuration's SQL cannot take.
    if ([RefusedOperation, UndeclaredRefusal, Passed].some((each) => error instanceof each))
      return undefined;
    throw error;
  }
}

/** The check after a recovery stays: in a replay, its finding would come first. */
function withoutLastStorageCheck(target: Target): Target {
  return intercepted(target, async (call, method, [when]) =>
    method === 'checkByRerun' || (method === 'checkStorage' && when === 'end') ? undefined : call(),
  );
}
