import type { Contender, RecordType, Run } from './contender.js';
import { type Goal, POSTGRES, type Workload } from './workload.js';

export interface Timing {
  /** The median. */
  readonly seconds: number;
  readonly minSeconds: number;
  readonly maxSeconds: number;
}

export interface Entry extends Timing {
  readonly name: string;
  readonly isServer: boolean;
  readonly walBytes: number;
  readonly walRecords: number | null;
  /** Only a server's. */
  readonly walByType?: readonly RecordType[];
  readonly peakMemoryBytes: number | null;
}

export interface Score extends Goal {
  readonly measured: number;
  readonly met: boolean;
}

export interface Result extends Pick<Workload, 'name' | 'title' | 'published'> {
  readonly rows: number;
  readonly entries: readonly Entry[];
  /** Writing and syncing the least WAL that any contender wrote. */
  readonly floor: Timing;
  /** The goals whose two sides both ran. */
  readonly goals: readonly Score[];
}

/** Each contender's first run is its warm-up, and gives only the counts of records. */
export function resultOf(
  { name, title, published, goals }: Workload,
  rows: number,
  runs: ReadonlyMap<Pick<Contender, 'name' | 'isServer'>, readonly Run[]>,
  floors: readonly number[],
): Result {
  const entries = [...runs].map(([contender, own]): Entry => {
    const [warmUp, ...timed] = own;
    const peaks = own.flatMap(({ peakMemoryBytes }) => peakMemoryBytes ?? []);
    return {
      name: contender.name,
      isServer: contender.isServer,
      ...timingOf(timed.map(({ seconds }) => seconds)),
      walBytes: median(timed.map(({ walBytes }) => walBytes)),
      walRecords: warmUp!.walRecords ?? null,
      walByType: warmUp!.walByType,
      peakMemoryBytes: peaks.length > 0 ? Math.max(...peaks) : null,
    };
  });
  const scores = goals.flatMap((goal) => {
    const measured = speedUp(entries, goal.contender, goal.rival);
    return measured === undefined ? [] : { ...goal, measured, met: measured >= goal.speedUp };
  });
  return { name, title, published, rows, entries, floor: timingOf(floors), goals: scores };
}

export function speedUp(
  entries: readonly Entry[],
  name: string,
  rival: string,
): number | undefined {
  const own = entries.find((entry) => entry.name === name);
  const rivals = entries.filter((entry) =>
    rival === POSTGRES ? entry.isServer : entry.name === rival,
  );
  if (own === undefined || rivals.length === 0) return undefined;
  return Math.min(...rivals.map(({ seconds }) => seconds)) / own.seconds;
}

function timingOf(times: readonly number[]): Timing {
  return { seconds: median(times), minSeconds: Math.min(...times), maxSeconds: Math.max(...times) };
}

function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}
