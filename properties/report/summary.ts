import type { SavedFailure } from '../campaign/failure.js';
import type { Shard } from '../campaign/shard.js';
import type { Tally } from '../campaign/tally.js';
import type { Unsure } from '../runner/unsure.js';
import type { Subject } from '../targets/subject.js';
import type { InsertRecords } from '../targets/target.js';
import { VERSION } from '../version.js';
import { type FailureJson, failureJson } from './failure.js';
import { describeSituations } from './situations.js';
import { PLAIN } from './terminal.js';
import { counted, number, oneLine } from './text.js';

/** The result of a campaign. */
export interface Summary {
  readonly version: string;
  readonly target: string;
  readonly serverVersion?: string;
  readonly seed: string;
  readonly traces: number;
  /** Traces that ended with no verdict, by cause. */
  readonly unsure: Readonly<Record<Unsure['cause'], number>>;
  readonly operations: number;
  readonly crashes: number;
  /** Zero on a target whose disk we cannot see. */
  readonly crashStates: number;
  readonly loads: number;
  readonly successfulLoads: number;
  /** Null on a target whose batches and pages we cannot see. */
  readonly crossingLoads: number | null;
  /** Null on a target whose WAL we do not read. */
  readonly insertRecords: InsertRecords | null;
  readonly freedoms: Readonly<Record<string, number>>;
  /** How often each named situation came up. */
  readonly situations: Readonly<Record<string, number>>;
  readonly unchecked: readonly string[];
  readonly seconds: number;
  readonly digest: string;
  readonly failures: readonly FailureJson[];
}

/** As `run --json` prints it. */
export interface RunReport extends Summary {
  readonly interrupted: boolean;
  readonly shard: Shard;
  /** Those on which the shards of one campaign agree. */
  readonly flags: Readonly<Record<string, string>>;
  readonly jobs: number;
  /** Of our process with all its threads, without servers or adapters. */
  readonly peakMemoryBytes: number;
}

/** A summary, with what a run or a merge may have to add. */
interface Described extends Summary {
  readonly interrupted?: boolean;
  readonly crashStatesAtMost?: number;
  readonly problems?: readonly string[];
}

interface Finished {
  readonly subject: Subject;
  readonly seed: string;
  readonly tally: Tally;
  readonly failures: readonly SavedFailure[];
  readonly elapsedMs: number;
}

export function summarise({ subject, seed, tally, failures, elapsedMs }: Finished): Summary {
  return {
    version: VERSION,
    target: subject.name,
    serverVersion: subject.serverVersion,
    seed,
    ...totalsOf(tally, subject.probe !== undefined),
    unchecked: subject.unchecked,
    seconds: Math.round(elapsedMs) / 1000,
    failures: failures.map(failureJson),
  };
}

type Totals = Pick<Summary, keyof Summary & keyof Tally>;

export function totalsOf(tally: Tally, probed: boolean): Totals {
  return {
    traces: tally.traces,
    unsure: tally.unsure,
    operations: tally.operations,
    crashes: tally.crashes,
    crashStates: tally.crashStates.size,
    loads: tally.loads,
    successfulLoads: tally.successfulLoads,
    crossingLoads: probed ? tally.crossingLoads : null,
    insertRecords: tally.insertRecords ? byName(Object.entries(tally.insertRecords)) : null,
    freedoms: byName([...tally.freedoms]),
    situations: byName([...tally.situations]),
    digest: tally.digest,
  };
}

/** Neither a known bug nor one that the baseline has too is part of the verdict. */
export function isNews({ known, baseline }: FailureJson): boolean {
  return !known && baseline !== 'same';
}

function byName<T>(entries: [string, T][]): Record<string, T> {
  return Object.fromEntries(entries.toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

export function describeSummary(summary: Described, paint = PLAIN): string {
  const rows: Row[] = [
    ...figuresOf(summary),
    // Beside a finding, the list is only noise.
    [
      'situations',
      ...describeSituations(summary).slice(0, summary.failures.some(isNews) ? 1 : undefined),
    ],
    ['known bugs', ...summary.failures.flatMap(({ bug }) => bug ?? [])],
    ['not checked', ...summary.unchecked],
    ['incomplete', ...(summary.problems ?? [])],
  ];
  const lines = rows.flatMap(([label, ...values]) =>
    values.map((value, at) => oneLine(`  ${(at === 0 ? label : '').padEnd(15)}${value}`)),
  );
  const verdict = oneLine(verdictOn(summary));
  return ['', ...lines, '', paint(verdict.startsWith('PASS') ? 'green' : 'red', verdict)].join(
    '\n',
  );
}

type Row = [label: string, ...values: string[]];

export function figuresOf(summary: Described): Row[] {
  const { traces, operations, loads, crossingLoads, unsure } = summary;
  const { crashStates, crashStatesAtMost: atMost = crashStates } = summary;
  const states = number(crashStates) + (atMost > crashStates ? ` to ${number(atMost)}` : '');
  const ending = summary.interrupted ? ', interrupted' : '';
  const share = (part: number): string => `${((100 * part) / Math.max(loads, 1)).toFixed(1)}%`;
  const probed = crossingLoads !== null;
  const freedoms = Object.entries(summary.freedoms).map(([name, uses]) => {
    return `${name} (${counted(uses, 'time')})`;
  });
  const records = Object.entries(summary.insertRecords ?? {}).map(([statement, counts]) => {
    return `${statement}: ${number(counts.INSERT)} INSERT, ${number(counts.MULTI_INSERT)} MULTI_INSERT`;
  });
  const rows: Row[] = [
    ['traces', `${number(traces)} in ${summary.seconds.toFixed(1)} s${ending}`],
    [
      'no verdict',
      `${number(unsure.hazard)} differ after a statement with no one right answer`,
      `${number(unsure.freedom)} leave the language through a freedom`,
    ],
    [
      'operations',
      `${number(operations)}, ${(operations / Math.max(traces, 1)).toFixed(1)} a trace`,
    ],
    ['crashes', number(summary.crashes)],
    ['crash states', ...(probed ? [`${states} distinct disk images`] : [])],
    [
      'loads',
      `${number(loads)}, of which ${share(summary.successfulLoads)} succeed`,
      ...(probed ? [`and ${share(crossingLoads)} cross a batch or page boundary`] : []),
    ],
    ['WAL records', ...records],
    ['freedoms used', ...(freedoms.length > 0 ? freedoms : ['none'])],
    ['digest', summary.digest],
  ];
  return rows.filter(({ length }) => length > 1);
}

export function verdictOn(summary: Described): string {
  const { target, unsure, failures, interrupted, problems = [] } = summary;
  const known = failures.filter((failure) => failure.known).length;
  const news = failures.filter(isNews).length;
  const shared = failures.length - known - news;
  const aside =
    shared > 0 ? ` That leaves aside ${counted(shared, 'failure')} that the baseline has too.` : '';
  if (news > 0)
    return `FAIL: ${target} diverges from the model in ${counted(news, 'way')}.${aside}`;
  const exception = known > 0 ? `, apart from ${counted(known, 'known bug')}` : '';
  if (interrupted || problems.length > 0) {
    const heading = problems.length > 0 ? 'INCOMPLETE' : 'INTERRUPTED';
    return `${heading}: no verdict. So far ${target} has not diverged${exception}.${aside}`;
  }
  const scope = unsure.hazard + unsure.freedom > 0 ? 'every trace with a verdict' : 'every trace';
  return `PASS: ${target} agrees with the model on ${scope}${exception}.${aside}`;
}
