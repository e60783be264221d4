import { randomBytes } from 'node:crypto';
import { runCampaign } from '../campaign/campaign.js';
import { Failures } from '../campaign/failures.js';
import type { Tally } from '../campaign/tally.js';
import { describeFailure } from '../report/failure.js';
import { describeSummary, summarise } from '../report/summary.js';
import { command, oneLine } from '../report/text.js';
import { withSubject } from '../targets/open.js';
import { engineOf, flagsOf, titleOf } from '../targets/subject.js';
import { VERSION } from '../version.js';
import { type ExitStatus, verdictOn } from './exit.js';
import { outputFor } from './output.js';
import { Progress } from './progress.js';
import type { ShrinkOptions } from './shrink.js';

export interface RunOptions extends ShrinkOptions {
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
  return withSubject(options.target, { ...options, probed: true }, async (subject) => {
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
    const saveOptions = { directory: options.out, shrinkLimitMs: options.shrinkTime };
    const failures = new Failures(subject, saveOptions);
    const progress = new Progress();

    const tally = await runCampaign({
      subject,
      seed,
      keepGoing: options.keepGoing,
      crashEffort: options.crashEffort,
      finished: (sofar) => fractionDone(sofar) >= 1,
      onProgress: (sofar) => progress.show(fractionDone(sofar), sofar.traces),
      async onFailure(original, index, searched) {
        progress.hide();
        const flags = [...flagsOf(subject), '--seed', seed, '--index', String(index)];
        say(`\nTrace ${index} diverges: ${oneLine(original.finding.signature)}`);
        // The seed gives the trace without the crash that the search has added.
        if (!searched) say(`  ${command('replay', ...flags)}`);
        const { failure, repeats } = await failures.add(original);
        say(repeats ? `The known bug ${repeats.name} again.` : describeFailure(failure, subject));
        return failure.knownBug ? 'known' : 'new';
      },
    }).finally(() => progress.hide());

    const summary = summarise({
      subject,
      seed,
      tally,
      failures: failures.saved,
      elapsedMs: elapsedMs(),
    });
    if (!options.json) say(describeSummary(summary));
    result(summary);
    return verdictOn(summary.failures);
  });
}
