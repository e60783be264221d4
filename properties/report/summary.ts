import type { SavedFailure } from '../campaign/failure.js';
import type { Tally } from '../campaign/tally.js';
import type { Unsure } from '../runner/unsure.js';
import type { Subject } from '../targets/subject.js';
import type { InsertRecords } from '../targets/target.js';
import { VERSION } from '../version.js';
import { type FailureJson, failureJson } from './failure.js';
import { describeSituations } from './situations.js';
import { counted, number } from './text.js';

/** The result of a campaign, as `run --json` prints it. */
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
    traces: tally.traces,
    unsure: tally.unsure,
    operations: tally.operations,
    crashes: tally.crashes,
    crashStates: tally.crashStates.size,
    loads: tally.loads,
    successfulLoads: tally.successfulLoads,
    crossingLoads: subject.probe ? tally.crossingLoads : null,
    insertRecords: tally.insertRecords ? byName(Object.entries(tally.insertRecords)) : null,
    freedoms: byName([...tally.freedoms]),
    situations: byName([...tally.situations]),
    unchecked: subject.unchecked,
    seconds: Math.round(elapsedMs) / 1000,
    digest: tally.digest,
    failures: failures.map(failureJson),
  };
}

function byName<T>(entries: [string, T][]): Record<string, T> {
  return Object.fromEntries(entries.toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

export function describeSummary(summary: Summary): string {
  const { traces, operations, loads, crossingLoads, unsure, failures } = summary;
  const known = failures.flatMap(({ bug }) => bug ?? []);
  const news = failures.length - known.length;
  const share = (part: number): string => `${((100 * part) / Math.max(loads, 1)).toFixed(1)}%`;
  const probed = crossingLoads !== null;
  const freedoms = Object.entries(summary.freedoms).map(([name, uses]) => {
    return `${name} (${counted(uses, 'time')})`;
  });
  const records = Object.entries(summary.insertRecords ?? {}).map(([statement, counts]) => {
    return `${statement}: ${number(counts.INSERT)} INSERT, ${number(counts.MULTI_INSERT)} MULTI_INSERT`;
  });
  const rows = [
    row('traces', `${number(traces)} in ${summary.seconds.toFixed(1)} s`),
    row(
      'no verdict',
      `${number(unsure.hazard)} differ after a statement with no one right answer`,
      `${number(unsure.freedom)} leave the language through a freedom`,
    ),
    row('operations', `${number(operations)}, ${(operations / traces).toFixed(1)} a trace`),
    row('crashes', number(summary.crashes)),
    probed ? row('crash states', `${number(summary.crashStates)} distinct disk images`) : [],
    row('loads', `${number(loads)}, of which ${share(summary.successfulLoads)} succeed`),
    probed ? row('', `and ${share(crossingLoads)} cross a batch or page boundary`) : [],
    row('WAL records', ...records),
    row('freedoms used', ...(freedoms.length > 0 ? freedoms : ['none'])),
    row('situations', ...describeSituations(summary)),
    row('known bugs', ...known),
    row('not checked', ...summary.unchecked),
    row('digest', summary.digest),
  ];
  const scope = unsure.hazard + unsure.freedom > 0 ? 'every trace with a verdict' : 'every trace';
  const exception = known.length > 0 ? `, apart from ${counted(known.length, 'known bug')}` : '';
  const verdict =
    news === 0
      ? `PASS: ${summary.target} agrees with the model on ${scope}${exception}.`
      : `FAIL: ${summary.target} diverges from the model in ${counted(news, 'way')}.`;
  return ['', ...rows.flat(), '', verdict].join('\n');
}

function row(label: string, ...values: string[]): string[] {
  return values.map((value, line) => `  ${(line === 0 ? label : '').padEnd(15)}${value}`);
}
