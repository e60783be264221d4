/** When a simulated disk misbehaves. It counts only the calls that change or sync something. */
import seedrandom from 'seedrandom';

/**
 * `stop`: the machine halts just before the call. `error`: that one call fails, and a retry would
 * seem to work. `full`: from that call on, whatever needs space fails.
 */
export type Fault = 'stop' | 'error' | 'full';

/** The answer to every call after a crash, so that clean-up code cannot write. */
export class DiskCrashed extends Error {
  constructor() {
    super('the disk has crashed');
  }
}

const REASONS = { EIO: 'i/o error', ENOSPC: 'no space left on device' } as const;

/** Shaped like the errors of `node:fs`. */
function failure(code: keyof typeof REASONS, syscall: Call, path: string): Error {
  const error = new Error(`${code}: ${REASONS[code]}, ${syscall} '${path}'`);
  return Object.assign(error, { code, syscall });
}

export type Call = 'mkdir' | 'open' | 'rename' | 'unlink' | 'write' | 'ftruncate' | 'fsync';

const NEED_SPACE: readonly Call[] = ['mkdir', 'open', 'write'];

/** A fault that waits for its call. */
export class ArmedFault {
  /** Whether some call has met the fault. */
  struck = false;
  private calls = 0;

  constructor(
    private readonly fault: Fault,
    private readonly atCall: number,
  ) {}

  /** Counts a call, and returns what it must throw, if anything. */
  next(call: Call, path: string): Error | undefined {
    const error = ++this.calls < this.atCall ? undefined : this.errorFor(call, path);
    if (error) this.struck = true;
    return error;
  }

  private errorFor(call: Call, path: string): Error | undefined {
    switch (this.fault) {
      case 'stop':
        return new DiskCrashed();
      case 'error':
        return this.calls === this.atCall ? failure('EIO', call, path) : undefined;
      case 'full':
        return NEED_SPACE.includes(call) ? failure('ENOSPC', call, path) : undefined;
    }
  }
}

/** Decides what becomes of each unsynced change when the power fails. */
export interface PowerLoss {
  /** Whether the next change reaches the disk at all. */
  survives(): boolean;
  /** Whether a surviving write is torn, so that `survives` is asked again for each sector. */
  tears(): boolean;
}

export const NO_LOSS: PowerLoss = { survives: () => true, tears: () => false };

/** Under most seeds not, since a queue that is lost shows nothing of the calls in it. */
export function losesQueue(diskSeed: number | undefined): boolean {
  return diskSeed !== undefined && seedrandom.alea(`queue ${diskSeed}`)() < 0.25;
}

/** With no seed, every unsynced change is lost. Each `part` of a disk has a fate of its own. */
export function powerLoss(diskSeed: number | undefined, part = 'disk'): PowerLoss {
  if (diskSeed === undefined) return { survives: () => false, tears: () => false };
  const random = seedrandom.alea(`${part} ${diskSeed}`);
  // A fixed rate would hardly ever keep most of a long list of changes, or lose most of it.
  const survivalRate = Math.min(1, 0.1 + random());
  const tearRate = random() / 2;
  return { survives: () => random() < survivalRate, tears: () => random() < tearRate };
}
