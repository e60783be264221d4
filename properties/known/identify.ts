import { type Counterexample, shrinkWithin } from '../shrink/shrink.js';
import type { Subject } from '../targets/subject.js';
import { type KnownBug, recognise, recogniseUnshrunk, suspects } from './known-bug.js';

/** A long trace may hold a known bug's ingredients and fail for another reason, so it is shrunk first. */
export async function identify(
  failure: Counterexample,
  { target, knownBugs = [] }: Subject,
  shrinkLimitMs: number,
): Promise<KnownBug | undefined> {
  const possible = suspects(knownBugs, failure.finding);
  const plain = recogniseUnshrunk(possible, failure);
  if (plain !== undefined || possible.length === 0) return plain;
  return recognise(knownBugs, await shrinkWithin(shrinkLimitMs, failure, target));
}
