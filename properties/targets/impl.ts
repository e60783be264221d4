import type { Disk } from '../../impl/disk/disk.js';
import { FileDisk } from '../../impl/disk/file-disk.js';
import { SimulatedDisk } from '../../impl/disk/simulated-disk.js';
import { Engine, isRefusal } from '../../impl/engine.js';
import type { LoadListener } from '../../impl/load/report.js';
import { InputError } from '../../traces/errors.js';
import type { OperationOf, Statement } from '../../traces/language/operation.js';
import type { Outcome } from '../../traces/language/outcome.js';
import type { Settings, Strategy } from '../../traces/language/settings.js';
import type { Target } from './target.js';

export interface ImplOptions {
  /** Overrides the strategy that a trace's settings ask for. */
  readonly strategy?: Strategy;
  /** Real files in place of a simulated disk. They are never cleared, not even by `reset`. */
  readonly dataDir?: string;
  readonly onLoad?: LoadListener;
  /** Hears of each simulated disk image that is about to be recovered. */
  readonly onCrashState?: (diskDigest: string) => void;
}

/** The engine. A crash is a power loss on the simulated disk, and a process's death on real files. */
export class ImplTarget implements Target {
  readonly name: string;
  private settings: Settings = {};
  private disk: Disk | undefined;
  /** Absent after a failure that leaves the engine's memory in doubt. */
  private engine: Engine | undefined;

  constructor(private readonly options: ImplOptions = {}) {
    this.name = options.strategy === undefined ? 'impl' : `impl:${options.strategy}`;
  }

  async reset(settings: Settings): Promise<void> {
    const { strategy, dataDir } = this.options;
    this.settings =
      strategy === undefined ? settings : { ...settings, 'bulkcheck.strategy': strategy };
    this.abandon();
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
      return engine.execute(statement);
    } catch (error) {
      if (!isRefusal(error)) this.abandon();
      throw error;
    }
  }

  async crash({ diskSeed }: OperationOf<'crash'>): Promise<void> {
    const { disk } = this;
    if (disk === undefined) throw new Error('the engine is not running');
    this.abandon();
    if (disk instanceof SimulatedDisk) {
      const survivor = disk.crash(diskSeed);
      this.options.onCrashState?.(survivor.digest());
      this.open(survivor);
    } else {
      this.open(disk);
    }
  }

  async close(): Promise<void> {
    try {
      this.engine?.close();
    } finally {
      this.abandon();
    }
  }

  private open(disk: Disk): void {
    this.disk = disk;
    this.engine = Engine.open(disk, this.settings, this.options.onLoad);
  }

  /** Lets go of the engine without giving it the chance to write anything. */
  private abandon(): void {
    if (this.disk instanceof FileDisk) this.disk.close();
    this.disk = undefined;
    this.engine = undefined;
  }
}
