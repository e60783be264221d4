import { createHash, randomBytes } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { InputError } from '../../traces/errors.js';
import { readInput } from '../../traces/files/input.js';
import { type Campaign, runCampaign } from '../campaign/campaign.js';
import type { Sampling } from '../campaign/examine.js';
import { Pool } from '../campaign/pool.js';
import { type Shard, WHOLE, shareOf } from '../campaign/shard.js';
import { type RunReport, summarise } from '../campaign/summary.js';
import type { Tally } from '../campaign/tally.js';
import { DEFAULT_CRASH_EFFORT } from '../checks/crash/defaults.js';
import { withInterruption } from '../core/at-exit.js';
import { counted, oneLine } from '../core/text.js';
import { VERSION } from '../core/version.js';
import { describeFailure, describeGroups } from '../report/failure.js';
import { findingFiles } from '../report/finding-files.js';
import { describeBriefly } from '../report/summary-text.js';
import type { Paint } from '../report/terminal.js';
import { openSubject, withSubject } from '../targets/open.js';
import { Secrets } from '../targets/secrets.js';
import { isSimulated } from '../checks/crash/points.js';
import { type Subject, engineOf, titleOf } from '../targets/subject.js';
import { isExcused } from '../triage/attribute.js';
import { Failures } from '../triage/group.js';
import { type BaselineFlags, withBaseline } from '../triage/rerun.js';
import { EXIT, type ExitStatus } from './exit.js';
import { Progress, outputFor } from './output.js';
import { ReportFiles, type ReportFlags } from './report-files.js';
import type { ShrinkOptions } from './shrink.js';

export interface RunOptions extends ShrinkOptions, BaselineFlags, ReportFlags {
  readonly seed?: string;
  /** Of the whole campaign, in all its shards. */
  readonly traces: number;
  /** In milliseconds. It takes the place of `traces`. */
  readonly time?: number;
  /** It takes the place of `traces`, and ends a timed run early. */
  readonly crashStates?: number;
  readonly crashEffort?: number;
  readonly keepGoing?: boolean;
  readonly jobs?: number;
  readonly shard?: Shard;
  /** The bug that this copy of the engine has. */
  readonly plant?: string;
}

interface Run {
  readonly subject: Subject;
  readonly baseline: Subject | undefined;
  readonly sampling: Sampling;
  /** This shard's share, or Infinity if something else ends the campaign. */
  readonly traces: number;
  readonly jobs: number;
  readonly flags: RunReport['flags'];
  readonly signal: AbortSignal;
  readonly pool?: Pool;
  readonly reports: ReportFiles;
}

export async function run(options: RunOptions): Promise<ExitStatus> {
  const reports = await ReportFiles.checked(options);
  refusePipe(options.config);
  const traces = tracesOf(options);
  const jobs = Math.min(options.jobs ?? 1, traces);
  const { seed = randomBytes(4).toString('hex'), shard, crashEffort } = options;
  const sampling = { seed, shard, crashEffort };
  // With a pool, this subject only shrinks.
  return withSubject(options.target, { ...options, probed: true }, (subject) =>
    withBaseline(options, async (baseline) => {
      if (options.crashStates !== undefined) engineOf(subject, '--crash-states');
      if (crashEffort && !isSimulated(subject.target)) engineOf(subject, '--crash-effort');
      const flags = await campaignFlags(options, subject, baseline);
      let pool: Pool | undefined;
      return withInterruption((signal) => {
        if (jobs > 1) pool = new Pool(jobs, options, sampling, signal);
        return runOn(
          { subject, baseline, sampling, traces, jobs, flags, signal, pool, reports },
          options,
        );
      }).finally(() => pool?.close());
    }),
  );
}

/** Each job and each rerun reads the configuration anew. */
function refusePipe(config: string | undefined): void {
  if (config === undefined || !existsSync(config) || !statSync(config).isFIFO()) return;
  throw new InputError(`--config: ${config} is a pipe, and a campaign must read it more than once`);
}

function tracesOf({ traces, time, crashStates, shard, seed }: RunOptions): number {
  if (shard && seed === undefined) {
    throw new InputError('--shard: every shard needs the same --seed, and none is given');
  }
  if (time !== undefined || crashStates !== undefined) return Infinity;
  if (shard && shard.count > traces) {
    const problem = `${counted(traces, 'trace')} cannot fill ${shard.count} shards`;
    throw new InputError(`--shard: ${problem}; --traces counts those of the whole campaign`);
  }
  return shareOf(shard ?? WHOLE, traces);
}

async function runOn(setting: Run, options: RunOptions): Promise<ExitStatus> {
  const { subject, baseline, sampling, traces, jobs, flags, signal, pool, reports } = setting;
  const { seed, shard = WHOLE } = sampling;
  const output = outputFor(options);
  const progress = new Progress();
  const say = (text: string): void => {
    progress.hide();
    output.say(text);
  };
  const part = sampling.shard ? `, shard ${shard.index}/${shard.count}` : '';
  say(`seed ${oneLine(seed)} (bulkcheck ${VERSION}, target ${titleOf(subject)}${part})`);
  // The clock starts once the subjects are open, however many there are.
  await pool?.ready();

  const startMs = performance.now();
  const elapsedMs = (): number => performance.now() - startMs;
  const fractionDone = (sofar: Tally): number => {
    const { time, crashStates = Infinity } = options;
    const ofTime = time === undefined ? 0 : elapsedMs() / time;
    return Math.max(ofTime, sofar.traces / traces, sofar.crashStates.size / crashStates);
  };
  const failures = new Failures(subject, {
    store: findingFiles(options.out, subject),
    shrinkLimitMs: options.shrinkTime,
    campaignMs: options.time,
    endsAtNews: !options.keepGoing,
    reopen: () => openSubject(options.target, options),
    baseline,
    signal,
  });
  const tally = await runCampaign(
    {
      ...sampling,
      subject,
      signal,
      keepGoing: options.keepGoing,
      finished: (sofar) => fractionDone(sofar) >= 1,
      isOver: () => elapsedMs() >= (options.time ?? Infinity),
      onProgress: (sofar) => {
        reports.clear();
        progress.show(fractionDone(sofar), sofar.traces);
      },
      onFailure: announcing(failures, { subject, say, paint: output.paint, elapsedMs }),
    },
    pool?.examined(traces, options.time),
  ).finally(() => progress.hide());

  const { saved } = failures;
  const report: RunReport = {
    ...summarise({ subject, seed, tally, failures: saved, elapsedMs: elapsedMs() }),
    interrupted: signal.aborted,
    shard,
    flags,
    jobs,
    peakMemoryBytes: process.resourceUsage().maxRSS * 1024,
  };
  if (saved.some(({ knownBug }) => !knownBug)) say(`${describeGroups(saved)}\n`);
  if (!options.json) say(describeBriefly(report, output.paint));
  else
    for (const reason of report.insufficient) say(`bulkcheck: too little was checked: ${reason}`);
  output.result(report);
  await reports.write(report, subject, saved);
  if (!saved.every(isExcused)) return EXIT.diverges;
  return report.insufficient.length > 0 ? EXIT.cannotRun : EXIT.ok;
}

/** The flags on which a campaign's shards must agree, free of what differs from machine to machine. */
async function campaignFlags(
  options: RunOptions,
  subject: Subject,
  baseline: Subject | undefined,
): Promise<Record<string, string>> {
  const { traces, time, crashStates, crashEffort = DEFAULT_CRASH_EFFORT, config } = options;
  const flags = Object.entries({
    '--traces': time === undefined && crashStates === undefined ? traces : undefined,
    '--time': time === undefined ? undefined : `${time}ms`,
    '--crash-states': crashStates,
    '--crash-effort': isSimulated(subject.target) ? crashEffort : undefined,
    '--keep-going': options.keepGoing && 'given',
    '--focus': subject.profile.focus?.join(','),
    '--config': config && (await fingerprintOf(config)),
    '--schema': subject.schema && hashOf(subject.schema.dump.statements),
    '--crash-command': options.crashCommand && 'given',
    '--plant': options.plant,
    '--baseline': baseline && titleOf(baseline),
  });
  return Object.fromEntries(
    flags.flatMap(([flag, value]) => (value === undefined ? [] : [[flag, String(value)]])),
  );
}

/** Of the file and its set-up script, however a checkout has ended their lines. */
async function fingerprintOf(path: string): Promise<string> {
  const configuration = (await import('../targets/configuration/load.js')).loadConfiguration(path);
  // A hash would let whoever knows the rest of the file try out passwords.
  const secrets = Secrets.ofConfiguration(configuration);
  const texts = [new TextDecoder().decode(readInput(path)), configuration.setUpScript?.sql ?? ''];
  const plain = texts.map((text) => secrets.hide(text.replaceAll('\r\n', '\n').trim()));
  return hashOf(plain);
}

function hashOf(texts: readonly string[]): string {
  return `sha256:${createHash('sha256').update(JSON.stringify(texts)).digest('hex').slice(0, 12)}`;
}

/** What the terminal is told as a campaign's failures come in. */
interface Scene {
  readonly subject: Subject;
  readonly say: (text: string) => void;
  readonly paint: Paint;
  readonly elapsedMs: () => number;
}

function announcing(
  failures: Failures,
  { subject, say, paint, elapsedMs }: Scene,
): Campaign['onFailure'] {
  const signatures = new Set<string>();
  return async (original, index) => {
    const { signature } = original.finding;
    const seconds = (elapsedMs() / 1000).toFixed(1);
    const announce = (): void => {
      say(paint('red', `\nTrace ${index} diverges after ${seconds} s: ${oneLine(signature)}`));
    };
    // A signature's first failure is told before the wait for shrinking, and a repeat not at all.
    const isFirst = !signatures.has(signature);
    signatures.add(signature);
    if (isFirst) announce();
    const { failure, repeats } = await failures.add(original, index);
    if (!isFirst && !repeats) announce();
    if (!repeats && failure.knownBug) {
      say(oneLine(`It is known, as ${failure.knownBug.name}. Saved as ${failure.sqlPath}`));
    } else if (!repeats) say(describeFailure(failure, subject, paint));
    else if (isFirst) say(`The same as ${oneLine(failure.knownBug?.name ?? failure.sqlPath)}.`);
    return isExcused(failure) ? 'known' : 'new';
  };
}
