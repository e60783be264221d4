/**
 * A disk in memory, and the faults that it may inject.
 *
 * At a power loss, whatever is not synced may be:
 *
 * - lost: any write or resize, and any create, rename or delete;
 * - reordered: a later change survives where an earlier one does not;
 * - torn: only some of a write's 512-byte sectors survive.
 *
 * Under a seed, a sync that nobody has waited for may still be in its queue, and all later calls behind
 * it. Any other crash or fault finds the queue served.
 *
 * At a chosen call, it may:
 *
 * - stop, so that the power loss falls in the middle of the caller's work;
 * - fail a create, rename, delete, resize or directory sync, which then has no effect;
 * - fail a write, after storing the first half of it;
 * - fail a file's sync and give up on its dirty data, as Linux does: reads still see those bytes
 *   and the next sync succeeds, but only writing them again makes them durable;
 * - fill up, and fail every write and create from then on.
 *
 * Synced bytes and names are never harmed, and a rename is atomic.
 */
import { createHash } from 'node:crypto';
import type { Disk } from './disk.js';
import { SimulatedDirectory } from './simulated-directory.js';
import {
  ArmedFault,
  type Call,
  DiskCrashed,
  type Fault,
  losesQueue,
  powerLoss,
} from './simulated-faults.js';
import { SimulatedFile } from './simulated-file.js';

export class SimulatedDisk implements Disk {
  /** Runs just before each call that changes or syncs something. */
  beforeCall: ((call: Call, path: string) => void) | undefined;
  /** Runs just before a write that no fault strikes. */
  beforeWrite: Disk['write'] | undefined;
  private armed: ArmedFault | undefined;
  private stopped = false;
  private hasSuccessor = false;

  constructor(
    private readonly root = new SimulatedDirectory(),
    /** The disk as it was before the first sync that is yet to be waited for. It never changes. */
    private beforeQueue?: SimulatedDirectory,
  ) {}

  /** Plans a fault for the `atCall`th call from now that changes or syncs something, from 1. */
  arm(fault: Fault, atCall: number): { readonly struck: boolean } {
    return (this.armed = new ArmedFault(fault, atCall));
  }

  /**
   * Cuts the power and returns the disk that is found afterwards. With no seed every unsynced change
   * is lost; with one, the seed picks the survivors.
   */
  crash(diskSeed?: number): SimulatedDisk {
    this.end();
    return this.imageAfterCrash(diskSeed);
  }

  /** Ends the process but not the power: the next one finds every change, synced or not. */
  restart(): SimulatedDisk {
    this.end();
    return this.copy();
  }

  /** What `crash` would return now. This disk keeps running, so one moment can yield many images. */
  imageAfterCrash(diskSeed?: number): SimulatedDisk {
    const root = this.beforeQueue && losesQueue(diskSeed) ? this.beforeQueue : this.root;
    return new SimulatedDisk(root.after(powerLoss(diskSeed)));
  }

  /** An independent disk with the same contents, and the same changes still to sync. */
  copy(): SimulatedDisk {
    return new SimulatedDisk(this.root.copy(new Map()), this.beforeQueue);
  }

  /** How many blocks the disk holds, and how many names, sizes and sectors a power loss decides on. */
  measure(): { blocks: number; undecided: number } {
    const { blocks, undecided } = this.root.measure();
    return { blocks, undecided: undecided + (this.beforeQueue ? 1 : 0) };
  }

  /** Identifies the names and bytes that reads would see. */
  digest(): string {
    return createHash('sha1').update(this.directory('.').describe()).digest('hex');
  }

  list(directory: string): string[] {
    return this.directory(directory).names();
  }

  makeDirectory(path: string): void {
    const [parent, name] = this.locate(path);
    if (parent.entries.has(name)) return;
    this.admit('mkdir', path);
    parent.change({ link: [name, new SimulatedDirectory()] });
  }

  create(path: string): void {
    const [parent, name] = this.locate(path);
    if (parent.entries.has(name)) return;
    this.admit('open', path);
    parent.change({ link: [name, new SimulatedFile()] });
  }

  rename(from: string, to: string): void {
    const [parent, oldName] = this.locate(from);
    const [newParent, newName] = this.locate(to);
    if (parent !== newParent) throw new Error(`${from} and ${to} are in different directories`);
    const file = this.file(from);
    this.admit('rename', from);
    parent.change({ unlink: oldName, link: [newName, file] });
  }

  remove(path: string): void {
    const [parent, name] = this.locate(path);
    if (!parent.entries.has(name)) throw new Error(`${path}: no such file`);
    this.admit('unlink', path);
    parent.change({ unlink: name });
  }

  syncDirectory(path: string, waits = true): void {
    const directory = this.directory(path);
    this.admit('fsync', path);
    this.queueSync(waits);
    directory.sync();
  }

  size(path: string): number {
    return this.file(path).sizeBytes;
  }

  zerosFrom(path: string): number {
    return this.file(path).zerosFrom();
  }

  read(path: string, position: number, chunks: readonly Uint8Array[]): number {
    const file = this.file(path);
    return chunks.reduce((done, chunk) => done + file.read(position + done, chunk), 0);
  }

  write(path: string, position: number, chunks: readonly Uint8Array[]): void {
    const file = this.file(path);
    this.admit('write', path, () => {
      const bytes = Buffer.concat(chunks);
      file.write(position, bytes.subarray(0, bytes.length >> 1));
    });
    this.beforeWrite?.(path, position, chunks);
    for (const chunk of chunks) {
      file.write(position, chunk);
      position += chunk.length;
    }
  }

  /**
   * This only ever notes what the sync before it has done, so it counts as part of that call, and a
   * commit stays two calls of a fault schedule. A power loss may lose it all the same.
   */
  overwrite(path: string, bytes: Uint8Array): void {
    this.file(path).overwrite(bytes);
  }

  resize(path: string, sizeBytes: number): void {
    const file = this.file(path);
    this.admit('ftruncate', path);
    file.resize(sizeBytes);
  }

  sync(path: string, waits = true): void {
    const file = this.file(path);
    this.admit('fsync', path, () => file.abandonWrites());
    this.queueSync(waits);
    file.sync();
  }

  close(): void {
    if (this.stopped) throw new DiskCrashed();
  }

  /** A queue that has got further leaves what a power loss at one of the calls since would have. */
  private queueSync(waits: boolean): void {
    this.beforeQueue = waits ? undefined : (this.beforeQueue ?? this.root.copy(new Map()));
  }

  private end(): void {
    if (this.hasSuccessor) throw new DiskCrashed();
    this.stopped = this.hasSuccessor = true;
  }

  /** Throws if a fault strikes this call. `harm` is what the call does when it fails. */
  private admit(call: Call, path: string, harm?: () => void): void {
    this.beforeCall?.(call, path);
    const error = this.armed?.next(call, path);
    if (error === undefined) return;
    if (error instanceof DiskCrashed) this.stopped = true;
    else harm?.();
    throw error;
  }

  private directory(path: string): SimulatedDirectory {
    if (this.stopped) throw new DiskCrashed();
    if (path === '.') return this.root;
    const [parent, name] = this.locate(path);
    const entry = parent.entries.get(name);
    if (!(entry instanceof SimulatedDirectory)) throw new Error(`${path}: no such directory`);
    return entry;
  }

  private file(path: string): SimulatedFile {
    const [parent, name] = this.locate(path);
    const entry = parent.entries.get(name);
    if (!(entry instanceof SimulatedFile)) throw new Error(`${path}: no such file`);
    return entry;
  }

  private locate(path: string): [parent: SimulatedDirectory, name: string] {
    const slash = path.lastIndexOf('/');
    return [this.directory(slash < 0 ? '.' : path.slice(0, slash)), path.slice(slash + 1)];
  }
}
