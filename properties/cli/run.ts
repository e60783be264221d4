import { randomBytes } from 'node:crypto';
import { runCampaign } from '../campaign/campaign.js';
import { type SavedFailure, shrinkAndSave } from '../campaign/failure.js';
import type { Tally } from '../campaign/tally.js';
import { describeFailure } from '../report/failure.js';
import { describeSummary, summarise } from '../report/summary.js';
import { command, oneLine } from '../report/text.js';
import { withSubject } from '../targets/open.js';
import { VERSION } from '../version.js';
import { EXIT, type ExitStatus } from './exit.js';
import { outputFor } from './output.js';
import { Progress } from './progress.js';
import type { ShrinkOptions } from './shrink.js';

export interface RunOptions extends ShrinkOptions {
  readonly seed?: string;
  readonly traces: number;
  /** In milliseconds. It takes the place of `traces`. */
  readonly time?: number;
  readonly keepGoing?: boolean;
}

export function run(options: RunOptions): Promise<ExitStatus> {
  return withSubject(options.target, { probed: true }, async (subject) => {
    const { say, result } = outputFor(options);
    const seed = options.seed ?? randomBytes(4).toString('hex');
    say(`seed ${oneLine(seed)} (bulkcheck ${VERSION}, target ${subject.name})`);

    const startMs = performance.now();
    const elapsedMs = (): number => performance.now() - startMs;
    const fractionDone = ({ traces }: Tally): number =>
      options.time === undefined ? traces / options.traces : elapsedMs() / options.time;
    const saveOptions = { directory: options.out, shrinkLimitMs: options.shrinkTime };
    const failures: SavedFailure[] = [];
    const progress = new Progress();

    const tally = await runCampaign({
      subject,
      seed,
      keepGoing: options.keepGoing,
      finished: (sofar) => fractionDone(sofar) >= 1,
      onProgress: (sofar) => progress.show(fractionDone(sofar), sofar.traces),
      async onFailure(original, index) {
        progress.hide();
        const flags = ['--target', subject.name, '--seed', seed, '--index', String(index)];
        say(`\nTrace ${index} diverges: ${oneLine(original.finding.signature)}`);
        say(`  ${command('replay', ...flags)}`);
        const failure = await shrinkAndSave(original, subject, saveOptions);
        failures.push(failure);
        say(describeFailure(failure, subject.name));
      },
    }).finally(() => progress.hide());

    const summary = summarise({ subject, seed, tally, failures, elapsedMs: elapsedMs() });
    if (!options.json) say(describeSummary(summary));
    result(summary);
    return failures.length > 0 ? EXIT.diverges : EXIT.ok;
  });
}
