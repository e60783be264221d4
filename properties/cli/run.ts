import { randomBytes } from 'node:crypto';
import { type BaselineFlags, withBaseline } from '../campaign/baseline.js';
import { runCampaign } from '../campaign/campaign.js';
import { isExcused } from '../campaign/failure.js';
import { Failures } from '../campaign/failures.js';
import type { Tally } from '../campaign/tally.js';
import { describeFailure } from '../report/failure.js';
import { describeGroups } from '../report/groups.js';
import { type Summary, describeSummary, summarise } from '../report/summary.js';
import { command, counted, oneLine } from '../report/text.js';
import { openSubject, withSubject } from '../targets/open.js';
import { type Subject, engineOf, flagsOf, titleOf } from '../targets/subject.js';
import { VERSION } from '../version.js';
import { EXIT, type ExitStatus } from './exit.js';
import { outputFor } from './output.js';
import { Progress } from './progress.js';
import type { ShrinkOptions } from './shrink.js';

export interface RunOptions extends ShrinkOptions, BaselineFlags {
  readonly seed?: string;
  readonly traces: number;
  /** In milliseconds. It takes the place of `traces`. */
  readonly time?: number;
  /** It takes the place of `traces`, and ends a timed run early. */
  readonly crashStates?: number;
  readonly crashEffort?: number;
  readonly keepGoing?: boolean;
}

export function run(options: RunOptions): Promise<ExitStatus> {
  return withSubject(options.target, { ...options, probed: true }, (subject) =>
    withBaseline(options, (baseline) => runOn(subject, baseline, options)),
  );
}

async function runOn(
  subject: Subject,
  baseline: Subject | undefined,
  options: RunOptions,
): Promise<ExitStatus> {
  if (options.crashStates !== undefined) engineOf(subject, '--crash-states');
  if (options.crashEffort) engineOf(subject, '--crash-effort');
  const { say, result } = outputFor(options);
  const seed = options.seed ?? randomBytes(4).toString('hex');
  say(`seed ${oneLine(seed)} (bulkcheck ${VERSION}, target ${titleOf(subject)})`);

  const startMs = performance.now();
  const elapsedMs = (): number => performance.now() - startMs;
  const fractionDone = (sofar: Tally): number => {
    const { traces, time, crashStates } = options;
    if (time === undefined && crashStates === undefined) return sofar.traces / traces;
    const ofTime = time === undefined ? 0 : elapsedMs() / time;
    return Math.max(ofTime, sofar.crashStates.size / (crashStates ?? Infinity));
  };
  const failures = new Failures(subject, {
    directory: options.out,
    shrinkLimitMs: options.shrinkTime,
    campaignMs: options.time,
    reopen: () => openSubject(options.target, options),
    baseline,
  });
  const signatures = new Set<string>();
  const progress = new Progress();

  const tally = await runCampaign({
    subject,
    seed,
    keepGoing: options.keepGoing,
    crashEffort: options.crashEffort,
    finished: (sofar) => fractionDone(sofar) >= 1,
    onProgress: (sofar) => progress.show(fractionDone(sofar), sofar.traces),
    async onFailure(original, index, searched) {
      const { signature } = original.finding;
      const announce = (): void => {
        progress.hide();
        say(
          `\nTrace ${index} diverges after ${(foundMs / 1000).toFixed(1)} s: ${oneLine(signature)}`,
        );
        const flags = [...flagsOf(subject), '--seed', seed, '--index', String(index)];
        // The seed gives the trace without the crash that the search has added.
        if (!searched) say(`  ${command('replay', ...flags)}`);
      };
      const foundMs = elapsedMs();
      // A signature's first failure is told before the wait for shrinking, and a repeat not at all.
      const isFirst = !signatures.has(signature);
      signatures.add(signature);
      if (isFirst) announce();
      const { failure, repeats } = await failures.add(original, index);
      if (!isFirst && !repeats) announce();
      if (!repeats) say(describeFailure(failure, subject));
      else if (isFirst) say(`The same as ${oneLine(failure.knownBug?.name ?? failure.sqlPath)}.`);
      return isExcused(failure) ? 'known' : 'new';
    },
  }).finally(() => progress.hide());

  const summary = summarise({
    subject,
    seed,
    tally,
    failures: failures.saved,
    elapsedMs: elapsedMs(),
  });
  if (failures.saved.length > 0) say(describeGroups(failures.saved));
  if (!options.json) say(describeAgainstBaseline(summary));
  result(summary);
  return failures.saved.every(isExcused) ? EXIT.ok : EXIT.diverges;
}

/** What the baseline has too is no part of the verdict. */
function describeAgainstBaseline(summary: Summary): string {
  const failures = summary.failures.filter(({ known, baseline }) => known || baseline !== 'same');
  const text = describeSummary({ ...summary, failures });
  const shared = summary.failures.length - failures.length;
  if (shared === 0) return text;
  return `${text} That leaves aside ${counted(shared, 'failure')} that the baseline has too.`;
}
