import { shrinkAndSave } from '../campaign/failure.js';
import { describeFailure, failureJson } from '../report/failure.js';
import { oneLine } from '../report/text.js';
import { checkTrace } from '../runner/check.js';
import { withSubject } from '../targets/open.js';
import { asRunBy } from '../targets/subject.js';
import { VERSION } from '../version.js';
import { EXIT, type ExitStatus } from './exit.js';
import { outputFor } from './output.js';
import { loadInlined, locating } from './source.js';

export interface ShrinkOptions {
  readonly target: string;
  readonly out: string;
  /** In milliseconds. */
  readonly shrinkTime: number;
  readonly json?: boolean;
}

export async function shrinkFile(path: string, options: ShrinkOptions): Promise<ExitStatus> {
  const { say, result } = outputFor(options);
  const loaded = await loadInlined(path);
  return withSubject(options.target, {}, async (subject) => {
    const about = { version: VERSION, target: subject.name };
    const trace = asRunBy(subject, loaded.trace);
    const { finding } = await locating(loaded, () => checkTrace(trace, subject.target));
    if (finding === undefined) {
      say(`${oneLine(path)} passes on ${subject.name}, so there is nothing to shrink.`);
      result({ ...about, failures: [] });
      return EXIT.ok;
    }
    say(`${oneLine(path)} diverges: ${oneLine(finding.signature)}`);
    const saveOptions = { directory: options.out, shrinkLimitMs: options.shrinkTime };
    const failure = await shrinkAndSave({ trace, finding }, subject, saveOptions);
    say(describeFailure(failure, subject.name));
    result({ ...about, failures: [failureJson(failure)] });
    return EXIT.diverges;
  });
}
