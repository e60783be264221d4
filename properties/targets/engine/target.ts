import assert from 'node:assert/strict';
import type { Disk } from '../../../impl/disk/disk.js';
import { FileDisk } from '../../../impl/disk/file-disk.js';
import { SimulatedDisk } from '../../../impl/disk/simulated-disk.js';
import type { Call } from '../../../impl/disk/simulated-faults.js';
import { Engine, isRefusal } from '../../../impl/engine.js';
import type { LoadListener } from '../../../impl/load/report.js';
import type { Freedom } from '../../../model/judging/verdict.js';
import { InputError } from '../../../traces/errors.js';
import type { OperationOf, Statement, Strike } from '../../../traces/language/operation.js';
import type { Outcome } from '../../../traces/language/outcome.js';
import type { Settings, Strategy } from '../../../traces/language/settings.js';
import type { CrashDisk, Machine, Recovery, SimulatedTarget } from '../../checks/crash/points.js';
import { checkDisk } from '../../checks/disk/check.js';
import { checksNeeding } from '../../checks/list.js';
import { type History, checkLoads } from '../../checks/loads/rerun.js';
import type { StorageFault } from '../../core/check.js';

/** The checks of loads keep a run's whole WAL in memory, so they stop short of more rows than this. */
const MAX_RERUN_ROWS = 100_000;

export interface EngineOptions {
  /** Overrides the strategy that a trace's settings ask for. */
  readonly strategy?: Strategy;
  /** Real files in place of a simulated disk. They are never cleared, not even by `reset`. */
  readonly dataDir?: string;
  readonly onLoad?: LoadListener;
  /** Runs before each call that changes or syncs the simulated disk, outside a crash search. */
  readonly onCall?: (disk: SimulatedDisk, call: Call, path: string) => void;
  /** Hears of each crash of a recovery, and whether it has struck a call or come after the last. */
  readonly onRecoveryCrash?: (strike: Strike, hasStruck: boolean) => void;
  /** Hears of each simulated disk image that is about to be recovered. */
  readonly onCrashState?: (diskDigest: string) => void;
}

/** The engine. A crash is a power loss on the simulated disk, and a process's death on real files. */
export class EngineTarget implements SimulatedTarget, Machine {
  readonly name: string;
  readonly machine: Machine = this;
  /** Those that the engine runs with. */
  settings: Settings = {};
  private disk: Disk | undefined;
  /** Absent after a failure that leaves the engine's memory in doubt. */
  private engine: Engine | undefined;
  /** While the disk is watched: a copy from before each call of the current statement or recovery. */
  private calls: SimulatedDisk[] | undefined;
  /** The disk as it would be had the last crash been a shutdown, to compare redo with. */
  private original: SimulatedDisk | undefined;
  /** What each check of writes has found, in each life of the engine in this trace. */
  private watches: { readonly property: string; readonly fault: () => string | undefined }[] = [];
  private history: History['statements'][number][] = [];
  private loadedRows = 0;
  private isVacuumed = false;

  constructor(private readonly options: EngineOptions = {}) {
    this.name = options.strategy === undefined ? 'impl' : `impl:${options.strategy}`;
  }

  /** A single insert postpones nothing, so its errors come in the order of their rows. */
  get forgoes(): Freedom[] {
    return this.settings['bulkcheck.strategy'] === 'single' ? ['which error wins'] : [];
  }

  async reset(settings: Settings): Promise<void> {
    const { strategy, dataDir } = this.options;
    this.settings =
      strategy === undefined ? settings : { ...settings, 'bulkcheck.strategy': strategy };
    this.abandon();
    this.calls = undefined;
    this.watches = [];
    this.history = [];
    this.loadedRows = 0;
    this.isVacuumed = false;
    if (dataDir === undefined) return this.open(new SimulatedDisk());
    try {
      this.open(new FileDisk(dataDir));
    } catch (error) {
      const isUsersToMend =
        error instanceof InputError || (error instanceof Error && 'syscall' in error);
      throw isUsersToMend ? new InputError(`${dataDir}: ${error.message}`) : error;
    }
  }

  async execute(statement: Statement): Promise<Outcome> {
    const { engine } = this;
    if (engine === undefined) throw new Error('the engine is not running');
    try {
      return this.remember(statement, engine.execute(statement));
    } catch (error) {
      if (!isRefusal(error)) this.abandon();
      throw error;
    }
  }

  async interrupt(statement: Statement, crash: OperationOf<'crash'>): Promise<Outcome | undefined> {
    const { disk, engine } = this;
    if (!(disk instanceof SimulatedDisk) || !engine) return this.execute(statement);
    const outcome = struckBy(crash, disk, () => engine.execute(statement));
    return this.remember(statement, outcome);
  }

  async crash(crash: OperationOf<'crash'>): Promise<void> {
    const { disk, engine } = this;
    if (disk === undefined) throw new Error('the engine is not running');
    this.abandon();
    if (!(disk instanceof SimulatedDisk)) return this.open(disk);
    this.history.push('restart');
    const crashed = disk.copy();
    this.original = engine && crash.atCall === undefined ? shutDown(engine, disk) : undefined;
    try {
      this.recover(crashed, crash);
    } catch (error) {
      // The engine alone has written this disk, so refusing it is the engine's fault.
      throw error instanceof InputError ? new Error(error.message, { cause: error }) : error;
    }
  }

  private recover(disk: SimulatedDisk, crash: OperationOf<'crash'>): void {
    let survivor = this.survivorOf(disk, crash);
    for (const strike of crash.inRecovery ?? []) {
      survivor.beforeCall = this.options.onCall?.bind(undefined, survivor);
      const opened = struckBy(strike, survivor, () => Engine.open(survivor, this.settings));
      this.options.onRecoveryCrash?.(strike, opened === undefined);
      survivor = this.survivorOf(survivor, strike);
    }
    this.open(survivor);
  }

  async checkStorage(when: 'recovered' | 'end'): Promise<StorageFault | undefined> {
    const { disk } = this;
    if (!(disk instanceof SimulatedDisk)) return undefined;
    const killed = disk.copy();
    // Only a shutdown puts the pages of the original run on disk, to compare redo with.
    if (when === 'end') await this.close();
    for (const { property, fault } of this.watches) {
      const detail = fault();
      if (detail !== undefined) return { property, detail };
    }
    const due = checksNeeding('disk').filter(({ moments }) => moments.includes(when));
    return checkDisk(due, killed, when === 'end' ? disk : this.original, this.isVacuumed);
  }

  async checkByRerun(): Promise<StorageFault | undefined> {
    if (this.options.dataDir !== undefined) return undefined;
    const history = { settings: this.settings, statements: this.history };
    return checkLoads(checksNeeding('rerun'), history);
  }

  private remember<T extends Outcome | undefined>(statement: Statement, outcome: T): T {
    this.isVacuumed ||= statement.kind === 'vacuum';
    if (outcome?.kind === 'count') this.loadedRows += outcome.count;
    const isKept = this.disk instanceof SimulatedDisk && this.loadedRows <= MAX_RERUN_ROWS;
    if (isKept) this.history.push(statement);
    return outcome;
  }

  watchDisk(): void {
    const disk = this.simulatedDisk();
    const calls: SimulatedDisk[] = (this.calls = []);
    disk.beforeCall = () => calls.push(disk.copy());
  }

  stopWatching(): { calls: SimulatedDisk[]; end: SimulatedDisk } {
    const { calls = [] } = this;
    const disk = this.simulatedDisk();
    this.calls = disk.beforeCall = undefined;
    return { calls, end: disk.copy() };
  }

  /** On an engine of its own, which leaves this one as it is. */
  async recoverFrom(
    image: CrashDisk,
    reads: readonly Statement[],
    isWatched: boolean,
  ): Promise<Recovery> {
    assert(image instanceof SimulatedDisk);
    const boundaries: SimulatedDisk[] = [];
    if (isWatched) image.beforeCall = () => boundaries.push(image.copy());
    const engine = Engine.open(image, this.settings);
    if (isWatched) boundaries.push(image.copy());
    image.beforeCall = undefined;
    return { boundaries, answers: reads.map((read) => engine.execute(read)) };
  }

  async close(): Promise<void> {
    try {
      this.engine?.close();
    } finally {
      this.abandon();
    }
  }

  private simulatedDisk(): SimulatedDisk {
    assert(this.disk instanceof SimulatedDisk, 'the engine runs on a simulated disk');
    return this.disk;
  }

  private survivorOf(disk: SimulatedDisk, { restart, diskSeed }: Strike): SimulatedDisk {
    const survivor = restart ? disk.restart() : disk.crash(diskSeed);
    this.options.onCrashState?.(survivor.digest());
    return survivor;
  }

  private open(disk: Disk): void {
    this.disk = disk;
    if (disk instanceof SimulatedDisk) {
      for (const { name, watch } of checksNeeding('writes')) {
        this.watches.push({ property: name, fault: watch(disk) });
      }
      disk.beforeCall = this.options.onCall?.bind(undefined, disk);
    }
    if (this.calls) this.watchDisk();
    this.engine = Engine.open(disk, this.settings, this.options.onLoad);
  }

  /** Lets go of the engine without giving it the chance to write anything. */
  private abandon(): void {
    if (this.disk instanceof FileDisk) this.disk.close();
    this.disk = undefined;
    this.engine = undefined;
  }
}

function shutDown(engine: Engine, disk: SimulatedDisk): SimulatedDisk {
  disk.beforeCall = undefined;
  engine.close();
  return disk;
}

/** Returns what the work gives if it ends before the fault strikes. Otherwise the engine must throw. */
function struckBy<T>({ atCall, fault }: Strike, disk: SimulatedDisk, work: () => T): T | undefined {
  const armed = atCall === undefined ? undefined : disk.arm(fault ?? 'stop', atCall);
  let result: T;
  try {
    result = work();
  } catch (error) {
    if (armed?.struck) return undefined;
    throw error;
  }
  if (armed?.struck) throw new Error('the engine went on after its disk had failed');
  return result;
}
