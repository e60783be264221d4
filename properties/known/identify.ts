import type { Counterexample } from '../shrink/shrink.js';
import { shrinkOn } from '../shrink/subject.js';
import type { Subject } from '../targets/subject.js';
import { type KnownBug, recognise, recogniseUnshrunk, suspects } from './known-bug.js';

/** A long trace may hold a known bug's ingredients and fail for another reason, so it is shrunk first. */
export async function identify(
  failure: Counterexample,
  subject: Subject,
  limitMs: number,
): Promise<KnownBug | undefined> {
  const { knownBugs = [] } = subject;
  const possible = suspects(knownBugs, failure.finding);
  const plain = recogniseUnshrunk(possible, failure);
  if (plain !== undefined || possible.length === 0) return plain;
  return recognise(knownBugs, await shrinkOn(subject, failure, { limitMs }));
}
