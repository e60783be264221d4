/**
 * Crashes the engine, or a server, at the I/O boundaries of a trace.
 *
 *   one run --> points --> disk images --> recover, read, judge --> a suspect
 *                           (deduplicated)                              |
 *   a failure like any other <-- checkTrace <-- the trace, ending in that fault schedule
 *
 * The search itself decides nothing: a finding is what the ordinary runner makes of that trace.
 */
import type { Model } from '../../../model/model.js';
import { Dice } from '../../../traces/generate/dice.js';
import type { Strike } from '../../../traces/language/operation.js';
import type { Trace } from '../../../traces/language/trace.js';
import { traceFingerprint } from '../../core/digest.js';
import { type Counterexample, type Result, checkTrace } from '../../core/run-trace.js';
import { Explorer, type Suspect, everyPoint, withinEffort } from './explorer.js';
import {
  type CrashPoint,
  type SimulatedTarget,
  operationsUpTo,
  recordCrashPoints,
} from './points.js';

/** A budget for the whole trace, or a number of disk outcomes for every boundary. */
export type Depth = { readonly effort: number } | { readonly outcomes: number };

export interface Searched {
  /** Of the trace as it stands. */
  readonly result: Result;
  readonly boundaries: number;
  /** Runs in which a disk call was made to fail. */
  readonly faultRuns: number;
  readonly failure?: Counterexample;
}

const DISK_FAULTS: readonly Strike[] = [
  { fault: 'error' },
  { fault: 'error', restart: true },
  { fault: 'full', restart: true },
];

const OTHER_DEATHS: readonly Strike[] = [{}, ...[1, 2, 3, 4].map((diskSeed) => ({ diskSeed }))];

export async function searchCrashes(
  trace: Trace,
  target: SimulatedTarget,
  depth: Depth,
  onState: (digest: string) => void,
  model?: Model,
): Promise<Searched> {
  const { result, points } = await recordCrashPoints(trace, target, model);
  const searched = { result, boundaries: points.length, faultRuns: 0 };
  if (result.finding) return { ...searched, failure: { trace, finding: result.finding } };

  const dice = new Dice(traceFingerprint(trace));
  const explorer = new Explorer(target.machine, dice, onState);
  const suspect =
    'effort' in depth
      ? await withinEffort(points, explorer, dice, depth.effort)
      : await everyPoint(points, explorer, depth.outcomes);
  if (suspect) return { ...searched, failure: await confirm(trace, target, suspect) };
  // A campaign's traces bring failing calls of their own.
  if ('effort' in depth) return searched;
  return { ...searched, ...(await failEachCall(trace, target, points)) };
}

async function confirm(
  original: Trace,
  target: SimulatedTarget,
  { point, deaths, image, reason }: Suspect,
): Promise<Counterexample | undefined> {
  const { machine } = target;
  const endingIn = (strikes: readonly Strike[]): Trace => ({
    ...original,
    operations: operationsUpTo(original, point, strikes),
  });
  const trace = endingIn(deaths);
  const crash = trace.operations.at(-1)!;
  const replay = (): Promise<Result> => checkTrace(trace, target);
  const first = await replay();
  if (first.finding) return { trace, finding: first.finding, steps: first.steps };
  // A server's writes differ a little from run to run, so the seed may not have given the same image.
  const { finding, unsure, steps } = (await machine.withImage?.(crash, image, replay)) ?? first;
  if (unsure) return undefined;
  if (finding === undefined) {
    const place = `operation ${point.index + 1}, ${JSON.stringify(crash)}`;
    throw new Error(`a bad recovery at ${place} does not replay: ${reason}`);
  }
  for (const other of OTHER_DEATHS.map((death) => endingIn([death]))) {
    const again = await checkTrace(other, target);
    if (again.finding?.signature !== finding.signature) continue;
    return { trace: other, finding: again.finding, steps: again.steps };
  }
  return { trace, finding, steps };
}

/** What the engine does about a failed call is on no copy of the disk, so each takes a run. */
async function failEachCall(
  original: Trace,
  target: SimulatedTarget,
  points: readonly CrashPoint[],
): Promise<Pick<Searched, 'faultRuns' | 'failure'>> {
  let faultRuns = 0;
  for (const point of points.filter(({ atCall }) => atCall !== undefined)) {
    for (const death of DISK_FAULTS) {
      const operations = operationsUpTo(original, point, [death]);
      // Whatever the restarted engine has shown must outlive a power loss.
      if (death.restart) operations.push({ kind: 'crash' });
      const trace = { ...original, operations };
      const { finding } = await checkTrace(trace, target);
      faultRuns++;
      if (finding) return { faultRuns, failure: { trace, finding } };
    }
  }
  return { faultRuns };
}
