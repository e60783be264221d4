import { InputError } from '../../traces/errors.js';
import type { LoadedTrace } from '../../traces/files/load.js';
import { describeFinding } from '../report/finding.js';
import { counted, oneLine } from '../report/text.js';
import { checkTrace } from '../runner/check.js';
import { EMPTY_DIGEST, combineDigests, digestOf } from '../runner/digest.js';
import { withSubject } from '../targets/open.js';
import { type Subject, asRunBy } from '../targets/subject.js';
import { VERSION } from '../version.js';
import { EXIT, type ExitStatus } from './exit.js';
import { outputFor } from './output.js';
import { loadInlined, locating } from './source.js';

export interface ReplayOptions {
  readonly target: string;
  readonly seed?: string;
  readonly index?: number;
  readonly json?: boolean;
}

interface Source extends LoadedTrace {
  readonly name: string;
}

export function replay(paths: readonly string[], options: ReplayOptions): Promise<ExitStatus> {
  return withSubject(options.target, {}, async (subject) => {
    const { say, result } = outputFor(options);
    const sources = await sourcesOf(paths, options, subject);
    if (options.seed !== undefined) {
      say(`This is bulkcheck ${VERSION}. A seed gives the same traces only within one version.`);
    }

    const failures = [];
    let operations = 0;
    let digest = EMPTY_DIGEST;
    for (const source of sources) {
      const trace = asRunBy(subject, source.trace);
      const checked = await locating(source, () => checkTrace(trace, subject.target));
      const { finding } = checked;
      operations += finding ? finding.index + 1 : trace.operations.length;
      digest = combineDigests(digest, digestOf(trace, checked));
      if (finding === undefined) {
        say(`PASS ${oneLine(source.name)} (${counted(trace.operations.length, 'operation')})`);
        continue;
      }
      const { signature, index, expected, observed } = finding;
      const place = index < 0 ? source.name : source.placeOf(index);
      failures.push({ signature, known: false, trace: source.name, index, expected, observed });
      say([`FAIL ${oneLine(place)}`, ...describeFinding(finding)].join('\n  '));
    }

    const traces = sources.length;
    result({ version: VERSION, target: subject.name, traces, operations, digest, failures });
    return failures.length > 0 ? EXIT.diverges : EXIT.ok;
  });
}

/** Every file is read before any runs, so a bad one costs no time and yields no partial verdict. */
async function sourcesOf(
  paths: readonly string[],
  { seed, index }: ReplayOptions,
  subject: Subject,
): Promise<Source[]> {
  if (paths.length > 0 && seed === undefined && index === undefined) {
    const sources = [];
    for (const name of paths) sources.push({ name, ...(await loadInlined(name)) });
    return sources;
  }
  if (paths.length > 0 || seed === undefined || index === undefined) {
    throw new InputError('replay takes either files, or both --seed and --index');
  }
  const { campaignTrace } = await import('../campaign/trace.js');
  const name = `trace ${index} of seed ${seed}`;
  return [{ name, trace: campaignTrace(subject, seed, index), placeOf: () => name }];
}
