/** Shrinking on a subject: within its capabilities, and without trading one bug for another. */
import { isDeepStrictEqual } from 'node:util';
import type { Trace } from '../../traces/language/trace.js';
import { recognise, recogniseUnshrunk } from '../known/known-bug.js';
import { refuseUnlessCapable } from '../runner/capability.js';
import { checkTrace } from '../runner/check.js';
import { RefusedOperation } from '../runner/refused.js';
import type { Subject } from '../targets/subject.js';
import { type Counterexample, type Rules, shrink } from './shrink.js';

export interface Limits extends Omit<Rules, 'admits'> {
  readonly limitMs: number;
  /** Ends the work early, once the best so far tells enough. */
  readonly suffices?: (best: Counterexample) => boolean;
}

export interface Shrunk extends Counterexample {
  /** Set if time ran out while there were still edits to try. */
  readonly cutShort?: boolean;
}

export async function shrinkOn(
  subject: Subject,
  original: Counterexample,
  { limitMs, suffices, keeps, onRun }: Limits,
): Promise<Shrunk> {
  const { target, knownBugs = [] } = subject;
  const deadline = performance.now() + limitMs;
  let cutShort = false;
  const isOver = (best: Counterexample): boolean =>
    suffices?.(best) === true || (cutShort = performance.now() >= deadline);

  const bug = recogniseUnshrunk(knownBugs, original);
  const slips: Counterexample[] = [];
  const best = await shrink(original, target, isOver, {
    admits: (trace) => isCapable(subject, trace),
    onRun,
    async keeps(failure) {
      if (keeps && !(await keeps(failure))) return false;
      if (recogniseUnshrunk(knownBugs, failure) === bug) return true;
      if (bug === undefined) slips.push(failure);
      return false;
    },
  });
  // If a known bug shows in a mere part of the least trace, the rest only passes its damage on.
  if (cutShort) return { ...best, cutShort };
  const cause =
    slips.findLast(({ trace }) => isPartOf(trace, best.trace)) ??
    (suffices?.(best) ? undefined : await knownStart(subject, best));
  return { ...(cause ?? best), cutShort };
}

/** The damage may lie unread until a later statement trips over it. A trace that ends sooner reads it. */
async function knownStart(
  { target, knownBugs = [] }: Subject,
  failure: Counterexample,
): Promise<Counterexample | undefined> {
  if (knownBugs.length === 0 || recognise(knownBugs, failure)) return undefined;
  const { operations } = failure.trace;
  for (let length = operations.length - 1; length > 0; length--) {
    const trace = { ...failure.trace, operations: operations.slice(0, length) };
    const { finding } = await checkTrace(trace, target);
    if (finding === undefined) return undefined;
    if (recogniseUnshrunk(knownBugs, { trace, finding })) return { trace, finding };
  }
  return undefined;
}

function isCapable(subject: Subject, trace: Trace): boolean {
  try {
    refuseUnlessCapable(subject, trace);
    return true;
  } catch (error) {
    if (error instanceof RefusedOperation) return false;
    throw error;
  }
}

function isPartOf(part: Trace, whole: Trace): boolean {
  return part.operations.every((operation) =>
    whole.operations.some((other) => isDeepStrictEqual(operation, other)),
  );
}
