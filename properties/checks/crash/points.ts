/** Runs a trace once, and keeps a copy of the disk at each I/O boundary. Copies share their blocks. */
import type { Model } from '../../../model/model.js';
import {
  type Operation,
  type Statement,
  type Strike,
  isStatement,
} from '../../../traces/language/operation.js';
import type { Outcome } from '../../../traces/language/outcome.js';
import type { Trace } from '../../../traces/language/trace.js';
import type { Candidates } from '../../core/candidates.js';
import { type Result, type Watcher, checkTrace } from '../../core/run-trace.js';
import type { Target } from '../../core/target.js';

/** A disk at one moment, with the changes that are yet to be synced. */
export interface CrashDisk {
  /** How many blocks a recovery may have to read, and how many changes a power loss decides on. */
  measure(): { blocks: number; undecided: number };
  digest(): string;
  copy(): CrashDisk;
  imageAfterCrash(diskSeed?: number): CrashDisk;
}

/** The disk under a target: the engine's simulated one, or a journal of a server's. */
export interface Machine {
  /** What one recovery costs, in those of a small simulated disk, if its size plays no part. */
  readonly recoveryUnits?: number;
  /** Starts to copy the disk at each I/O boundary. A crash starts the list again. */
  watchDisk(): void;
  stopWatching(): { calls: CrashDisk[]; end: CrashDisk };
  /**
   * Starts on an image and answers the reads. Rejects if that fails. If it `isWatched`, it also gives
   * the disk at each I/O boundary of the recovery, and after the last.
   */
  recoverFrom(image: CrashDisk, reads: readonly Statement[], isWatched: boolean): Promise<Recovery>;
  /**
   * Set if two runs of a trace need not make the same disk calls. During the work, `crash` finds this
   * image whatever was written.
   */
  withImage?<T>(crash: Operation, image: CrashDisk, work: () => Promise<T>): Promise<T>;
}

export interface Recovery {
  readonly answers: readonly Outcome[];
  readonly boundaries: readonly CrashDisk[];
}

export interface SimulatedTarget extends Target {
  readonly machine: Machine;
}

export function isSimulated(target: Target): target is SimulatedTarget {
  return 'machine' in target;
}

/** A point at which the machine could stop. */
export interface CrashPoint {
  readonly disk: CrashDisk;
  readonly expectation: Expectation;
  /** The position of the statement that is under way, or of the crash whose recovery is. */
  readonly index: number;
  /** Absent once that work is over. */
  readonly atCall?: number;
  /** Whether a commit is about to be acknowledged, or just has been. */
  readonly isAtCommit?: boolean;
}

/** A commit writes the WAL and then syncs it. */
const CALLS_OF_COMMIT = 2;

export async function recordCrashPoints(
  trace: Trace,
  target: SimulatedTarget,
  model?: Model,
): Promise<{ result: Result; points: CrashPoint[] }> {
  const points: CrashPoint[] = [];
  const watcher: Watcher = {
    beforeWork: () => target.machine.watchDisk(),
    afterWork({ index, during, after }) {
      const { calls, end } = target.machine.stopWatching();
      const operation = trace.operations[index]!;
      const expectation = new Expectation(() =>
        isStatement(operation) ? during.cutOff(operation).candidates : during,
      );
      const commits = after !== undefined && commitsRows(during.first, after.first);
      calls.forEach((disk, at) => {
        const isAtCommit = commits && at >= calls.length - CALLS_OF_COMMIT;
        points.push({ disk, expectation, index, atCall: at + 1, isAtCommit });
      });
      if (after === undefined) return;
      const acknowledged = new Expectation(() => crashed(after));
      points.push({ disk: end, expectation: acknowledged, index, isAtCommit: commits });
    },
  };
  return { result: await checkTrace(trace, target, watcher, model), points };
}

function commitsRows(before: Model, { committed }: Model): boolean {
  return committed !== before.committed && committed.changes !== undefined;
}

function crashed(candidates: Candidates): Candidates {
  candidates.crash();
  return candidates;
}

/** The trace up to a point, and then these deaths: the first at that point, the rest in recovery. */
export function operationsUpTo(
  { operations }: Trace,
  { index, atCall }: CrashPoint,
  [first, ...later]: readonly Strike[],
): Operation[] {
  const strike = { ...(atCall !== undefined && { atCall }), ...first };
  const operation = operations[index]!;
  if (operation.kind === 'crash') {
    const inRecovery = [...(operation.inRecovery ?? []), strike, ...later];
    return [...operations.slice(0, index), { ...operation, inRecovery }];
  }
  const crash = { ...strike, ...(later.length > 0 && { inRecovery: later }) };
  return [...operations.slice(0, index + 1), { kind: 'crash', ...crash }];
}

/**
 * What a recovery from one point must show. Its thousands of disk images give only a few different
 * sets of answers, so the model judges each set once, and an exact repeat of one passes with it.
 */
export class Expectation {
  /** The digests of the images that have been held to it. */
  readonly checked = new Set<string>();
  private readonly accepted: (readonly Outcome[])[] = [];
  /** How much the last recovery had to show, which its time follows. */
  shown = { reads: 0, rows: 0 };
  private candidates: Candidates | undefined;
  private ownReads: Statement[] | undefined;

  /** `afterCrash` runs only if a search comes this way. */
  constructor(private readonly afterCrash: () => Candidates) {}

  /** The same that the runner makes after a crash. */
  get reads(): readonly Statement[] {
    return (this.ownReads ??= (this.candidates ??= this.afterCrash()).afterRecovery());
  }

  isMetBy(answers: readonly Outcome[]): boolean {
    const { reads } = this;
    const sizes = answers.map((each) => (each.kind === 'rows' ? each.rows.length : 0));
    this.shown = { reads: reads.length, rows: sizes.reduce((a, b) => a + b, 0) };
    if (this.accepted.some((known) => known.every((each, at) => isSame(each, answers[at]!)))) {
      return true;
    }
    const judges = this.candidates!.fork();
    const agrees = judges
      .afterRecovery()
      .every((read, at) => judges.predict(read)(answers[at]!).agrees);
    if (agrees) this.accepted.push(answers);
    return agrees;
  }
}

function isSame(a: Outcome, b: Outcome): boolean {
  if (a.kind !== 'rows' || b.kind !== 'rows') return JSON.stringify(a) === JSON.stringify(b);
  return (
    a.rows.length === b.rows.length &&
    a.rows.every((row, at) => {
      const other = b.rows[at]!;
      return row.length === other.length && row.every((value, column) => value === other[column]);
    })
  );
}
