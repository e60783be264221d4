/**
 * Shrinks the trace itself, not the random choices that made it, so it also works on a trace read
 * from disk. Any edit is worth trying: the model either gives it an outcome or calls it unsupported.
 */
import { crashDuring } from '../../traces/language/operation.js';
import type { Trace } from '../../traces/language/trace.js';
import { checkTrace } from '../runner/check.js';
import { traceFingerprint } from '../runner/digest.js';
import type { Finding } from '../runner/finding.js';
import { RefusedOperation } from '../runner/refused.js';
import type { Target } from '../targets/target.js';
import type { Simplify } from './lists.js';
import { PASSES } from './passes.js';

export interface Counterexample {
  readonly trace: Trace;
  readonly finding: Finding;
}

export function shrinkWithin(
  limitMs: number,
  original: Counterexample,
  target: Target,
): Promise<Counterexample> {
  const deadline = performance.now() + limitMs;
  return shrink(original, target, () => performance.now() >= deadline);
}

/** Returns the smallest trace found that fails with the same signature. */
export async function shrink(
  original: Counterexample,
  target: Target,
  outOfTime: () => boolean,
): Promise<Counterexample> {
  let best = withoutUnreached(original);
  // Never trying a trace twice saves time, and ends the search even if two edits undo each other.
  const tried = new Set([traceFingerprint(best.trace)]);

  async function improves(trace: Trace): Promise<boolean> {
    const fingerprint = traceFingerprint(trace);
    if (tried.has(fingerprint)) return false;
    tried.add(fingerprint);
    const finding = await findingIfSupported(trace, target);
    if (finding?.signature !== original.finding.signature) return false;
    best = withoutUnreached({ trace, finding });
    return true;
  }

  /** Returns the position of the first candidate from `start` on that improves on the best. */
  async function advance(pass: Simplify<Trace>, start: number): Promise<number | undefined> {
    let position = 0;
    for (const candidate of pass(best.trace)) {
      if (outOfTime()) break;
      if (position >= start && (await improves(candidate))) return position;
      position++;
    }
    return undefined;
  }

  for (let before; before !== best;) {
    before = best;
    for (const pass of PASSES) {
      // What has just been turned down is likely to be again, so it waits for the next round.
      let position: number | undefined = 0;
      while (position !== undefined) position = await advance(pass, position);
    }
  }
  return best;
}

function withoutUnreached({ trace, finding }: Counterexample): Counterexample {
  const { operations } = trace;
  // The fault that a statement meets is written after it.
  const end = finding.index + (crashDuring(operations, finding.index) ? 2 : 1);
  return { trace: { ...trace, operations: operations.slice(0, end) }, finding };
}

/** A candidate that differs only after a hazard has no finding either, and is dropped with the rest. */
async function findingIfSupported(trace: Trace, target: Target): Promise<Finding | undefined> {
  try {
    return (await checkTrace(trace, target)).finding;
  } catch (error) {
    if (error instanceof RefusedOperation) return undefined;
    throw error;
  }
}
