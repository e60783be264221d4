import { DamageError } from '../../disk/damage.js';
import type { Disk } from '../../disk/disk.js';
import { PAGE_BYTES } from '../../wal/framing.js';
import type { FileId } from '../api.js';
import { hasValidChecksum, setChecksum } from './checksum.js';
import { Frame } from './frame.js';

export const DATA_DIRECTORY = 'base';

/** PostgreSQL's fork numbers. */
export const MAIN_FORK = 0;
export const VISIBILITY_FORK = 2;
export const INIT_FORK = 3;

let spare: Frame | undefined;

export function forkPath(file: FileId, fork: number): string {
  return `${DATA_DIRECTORY}/${file}${fork === VISIBILITY_FORK ? '_vm' : ''}`;
}

/**
 * One file of pages. It reaches the disk only with its first written page or the next checkpoint, so
 * a short-lived table costs no I/O beyond its WAL.
 */
export class Fork {
  readonly path: string;
  /** Counts pages that are still only in the pool, too. */
  pages = 0;
  /** The pool's frames for this fork, by block. */
  readonly frames = new Map<number, Frame>();
  private exists: boolean;
  private unsynced = false;

  constructor(
    private readonly disk: Disk,
    readonly file: FileId,
    readonly number: number,
    existingPaths: ReadonlySet<string>,
  ) {
    this.path = forkPath(file, number);
    this.exists = existingPaths.has(this.path);
  }

  /** Fills frames that stand for consecutive blocks. */
  read(firstBlock: number, frames: readonly Frame[]): void {
    const chunks = frames.map((frame) => frame.bytes);
    const readBytes = this.exists ? this.disk.read(this.path, firstBlock * PAGE_BYTES, chunks) : 0;
    frames.forEach((frame, index) => {
      const isWhole = readBytes >= (index + 1) * PAGE_BYTES;
      if (isWhole && hasValidChecksum(frame)) return;
      const fault = isWhole ? 'fails its checksum' : 'is missing';
      throw new DamageError(`${this.path}: block ${frame.block} ${fault}`);
    });
  }

  /** Returns the bytes read, whatever they are. */
  readUnchecked(firstBlock: number, into: Buffer): number {
    return this.exists ? this.disk.read(this.path, firstBlock * PAGE_BYTES, [into]) : 0;
  }

  /** Whether the disk holds something at the block, but no whole page. */
  isTorn(block: number): boolean {
    if (!this.exists) return false;
    const frame = Object.assign((spare ??= new Frame()), { block });
    frame.words.fill(0);
    this.disk.read(this.path, block * PAGE_BYTES, [frame.bytes]);
    return !hasValidChecksum(frame) && frame.words.some((word) => word !== 0);
  }

  /** Writes frames that stand for consecutive blocks. */
  write(firstBlock: number, frames: readonly Frame[]): void {
    this.create();
    frames.forEach(setChecksum);
    this.unsynced = true;
    const chunks = frames.map((frame) => frame.bytes);
    this.disk.write(this.path, firstBlock * PAGE_BYTES, chunks);
  }

  create(): void {
    if (!this.exists) this.disk.create(this.path);
    this.exists = true;
  }

  sync(): void {
    if (this.unsynced) this.disk.sync(this.path);
    this.unsynced = false;
  }

  remove(): void {
    if (this.exists) this.disk.remove(this.path);
    this.exists = false;
    this.unsynced = false;
    this.pages = 0;
  }
}
