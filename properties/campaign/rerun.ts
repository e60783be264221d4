/** What another target makes of a failure: a fresh one of the same kind, or an unpatched build. */
import { refuseUnlessCapable } from '../runner/capability.js';
import { checkTrace } from '../runner/check.js';
import { type Finding, symptomOf } from '../runner/finding.js';
import { RefusedOperation } from '../runner/refused.js';
import type { Counterexample } from '../shrink/shrink.js';
import type { Subject } from '../targets/subject.js';

export interface Rerun {
  /** `unsure`: the trace is beyond that target, or ends there with no verdict. */
  readonly result: 'same' | 'passes' | 'otherwise' | 'unsure';
  /** Set if it fails otherwise. */
  readonly finding?: Finding;
}

/** A bug that hangs on a race does not show every time. */
export const ATTEMPTS = 3;

export async function rerun(
  failure: Counterexample,
  subject: Subject,
  attempts = ATTEMPTS,
): Promise<Rerun> {
  const first = await once(failure, subject);
  if (first.result === 'same' || attempts === 1) return first;
  const later = await rerun(failure, subject, attempts - 1);
  return later.result === 'passes' ? first : later;
}

async function once(failure: Counterexample, subject: Subject): Promise<Rerun> {
  try {
    refuseUnlessCapable(subject, failure.trace);
    const { finding, unsure } = await checkTrace(failure.trace, subject.target);
    if (finding === undefined) return { result: unsure ? 'unsure' : 'passes' };
    const isSame =
      finding.index === failure.finding.index && symptomOf(finding) === symptomOf(failure.finding);
    return isSame ? { result: 'same' } : { result: 'otherwise', finding };
  } catch (error) {
    if (error instanceof RefusedOperation) return { result: 'unsure' };
    throw error;
  }
}

export async function repeatsOnFresh(
  failure: Counterexample,
  open: () => Promise<Subject>,
): Promise<boolean> {
  const fresh = await open();
  try {
    return (await rerun(failure, fresh)).result === 'same';
  } finally {
    await fresh.target.close();
  }
}
