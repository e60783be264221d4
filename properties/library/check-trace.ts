import type { Trace } from '../../traces/language/trace.js';
import { loadInlined, locating } from '../cli/source.js';
import { describeFinding } from '../report/finding.js';
import { refuseUnlessCapable } from '../runner/capability.js';
import { checkTrace as runInStep } from '../runner/check.js';
import { type Target, subjectOf } from './target.js';

/**
 * Checks one trace, or the file that holds one, and rejects if the target diverges. It is `unsure`
 * where the target differs only after a statement with no one right answer.
 */
export async function checkTrace(
  target: Target,
  trace: Trace | string,
): Promise<'pass' | 'unsure'> {
  const subject = subjectOf(target, target.crash ? [] : ['crashes']);
  const source =
    typeof trace === 'string'
      ? await loadInlined(trace)
      : { trace, placeOf: (index: number) => `operation ${index + 1}` };
  const { finding, unsure } = await locating(source, () => {
    refuseUnlessCapable(subject, source.trace);
    return runInStep(source.trace, subject.target);
  });
  if (finding === undefined) return unsure ? 'unsure' : 'pass';
  const place = finding.index < 0 ? 'the start' : source.placeOf(finding.index);
  const heading = `${target.name} diverges from the model at ${place}`;
  throw new Error([heading, ...describeFinding(finding)].join('\n  '));
}
