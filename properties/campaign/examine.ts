/** The work on one trace, which any thread or machine can do. */
import type { Model } from '../../model/model.js';
import { inTurn } from '../../traces/generate/dice.js';
import { generateTrace } from '../../traces/generate/generate.js';
import { witnessOf } from '../../traces/language/settings.js';
import type { Trace } from '../../traces/language/trace.js';
import { DEFAULT_CRASH_EFFORT } from '../checks/crash/defaults.js';
import { type SimulatedTarget, isSimulated } from '../checks/crash/points.js';
import { searchCrashes } from '../checks/crash/search.js';
import { RememberingModel } from '../core/remembering-model.js';
import { type Counterexample, checkTrace } from '../core/run-trace.js';
import { schemasOf } from '../core/schema.js';
import { type Target, TargetUnavailable, modelFor } from '../core/target.js';
import { type Subject, asRunBy, intercepted } from '../targets/subject.js';
import { boundariesOf } from './boundaries/boundaries.js';
import { schemaCountsOf } from './schema-tally.js';
import { type Shard, WHOLE, indexAt } from './shard.js';
import { type Counts, countsOf } from './tally.js';

export interface Sampling {
  readonly seed: string;
  readonly shard?: Shard;
  /** How hard to search each trace for a bad crash, where the target allows. 0 is not at all. */
  readonly crashEffort?: number;
}

export interface Examined {
  readonly index: number;
  readonly counts: Counts;
  /** A digest of each disk image that was recovered. */
  readonly crashStates: readonly string[];
  readonly failure?: Counterexample;
}

/** The checks that rerun a trace take as long as all else together, so one trace in four gets them. */
const RERUN_TURNS = [true, false, false, false];

class OutOfTime extends TargetUnavailable {}

/**
 * `position` counts the shard's own traces. Once the campaign `isOver`, any but the first is given up
 * between two calls of the target. A call that has begun is awaited, since it may hang.
 */
export async function examine(
  subject: Subject,
  sampling: Sampling,
  position: number,
  isOver = (): boolean => false,
): Promise<Examined | undefined> {
  const throwIfOver = (): void => {
    if (position > 0 && isOver()) throw new OutOfTime();
  };
  try {
    throwIfOver();
    if (subject.schema) return await examineSchema(subject, sampling, position, isOver);
    return await examineUntil(throwIfOver, subject, sampling, position);
  } catch (error) {
    if (error instanceof OutOfTime) return undefined;
    throw error;
  }
}

/** Such a trace may be long. At the end of the time it draws no further load, and still counts. */
async function examineSchema(
  { target, schema, profile }: Subject,
  { seed, shard = WHOLE }: Sampling,
  position: number,
  isOver: () => boolean,
): Promise<Examined> {
  const index = indexAt(shard, position);
  const runner = await schemasOf(target);
  const { trace, result } = await runner.examine(
    schema!,
    { seed, index, profile },
    () => position > 0 && isOver(),
  );
  const { finding } = result;
  const counts = { ...countsOf(trace, result), ...schemaCountsOf(result.schema) };
  return { index, counts, crashStates: [], failure: finding && { trace, finding } };
}

async function examineUntil(
  throwIfOver: () => void,
  subject: Subject,
  sampling: Sampling,
  position: number,
): Promise<Examined> {
  const { seed, shard = WHOLE, crashEffort: effort = DEFAULT_CRASH_EFFORT } = sampling;
  const index = indexAt(shard, position);
  // A report lists those checks, so even the shortest campaign must run them.
  const isRerun = position === 0 || inTurn(`${seed}/reruns`, RERUN_TURNS, index);
  // The runner goes on for a while after a witness has found a fault, which must not be lost.
  let hasFault = false;
  const timed = <T extends Target>(target: T): T =>
    intercepted(target, async (call, method) => {
      if (!hasFault) throwIfOver();
      if (method === 'checkByRerun' && !isRerun) return undefined;
      const answer = await call();
      hasFault ||= method === 'checkWitness' && answer !== undefined;
      return answer;
    });
  const { probe, target, profile } = subject;
  const model = new RememberingModel(target.release, target.isPortable, target.isBeyondHeap);
  const dropped: string[] = [];
  const trace = campaignTrace(subject, seed, index, model, (hazard) => dropped.push(hazard));
  probe?.restart();
  const states: string[] = [];
  const searched = effort > 0 && searchableTarget(subject, trace);
  const onState = (digest: string): void => {
    states.push(digest);
    throwIfOver();
  };
  const { result, failure } = searched
    ? await searchCrashes(trace, timed(searched), { effort }, onState, model)
    : { result: await checkTrace(trace, timed(target), undefined, model), failure: undefined };
  const { finding, steps, reached } = result;
  const ran = { ...trace, operations: trace.operations.slice(0, reached) };
  const boundaries = profile.limits === 'postgres' ? boundariesOf(ran, model) : [];
  const counts = countsOf(trace, result, probe, dropped, boundaries);
  // No two of a server's images are alike, so they are only counted.
  const images = subject.engine ? [] : states.splice(0);
  return {
    index,
    counts: { ...counts, powerLosses: counts.powerLosses + images.length },
    crashStates: [...(probe?.crashStates ?? []), ...states],
    failure: finding ? { trace, finding, steps } : failure,
  };
}

function searchableTarget(
  { engine, target, profile }: Subject,
  { settings }: Trace,
): SimulatedTarget | undefined {
  if (profile.without?.includes('powerLoss')) return undefined;
  return witnessOf(settings) === 'powerLoss' && isSimulated(target) ? target : engine;
}

/** One trace of a campaign. It depends on no other, so it can be rerun alone. */
export function campaignTrace(
  subject: Subject,
  seed: string,
  index: number,
  model = modelFor(subject.target),
  onDrop?: (hazard: string) => void,
): Trace {
  const { profile } = subject;
  const newOracle = (): Model => model.fork();
  return asRunBy(subject, generateTrace({ seed, index, profile, newOracle, onDrop }));
}
