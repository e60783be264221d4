import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type Disk, DiskFullError, type WriteMode, errorFor } from './disk.js';
import { type Lock, lockDirectory } from './lock.js';
import { WriteQueue } from './write-queue.js';

/** Well under the 256 that some systems allow a process. */
const MAX_OPEN_FILES = 100;

/** A disk of real files. It makes the directory if that is missing. A failed call is a `DiskError`. */
export class FileDisk implements Disk {
  private readonly root: string;
  private readonly descriptors = new Map<string, number>();
  private readonly queue: WriteQueue;
  private held: Lock | undefined;

  constructor(readonly location: string) {
    this.root = resolve(location);
    this.queue = new WriteQueue(this.root);
    const firstMade = fs.mkdirSync(this.root, { recursive: true });
    if (firstMade === undefined) return;
    // A commit is only as durable as the names on the way to it.
    for (let made = this.root; made !== dirname(firstMade); made = dirname(made)) {
      syncDirectory(dirname(made));
    }
  }

  lock(): void {
    this.held ??= attempt('lock', '.', () => lockDirectory(this.root));
  }

  removeStaleLocks(): void {
    attempt('lock', '.', () => this.held?.removeStale());
  }

  list(directory: string): string[] {
    this.queue.settle();
    return attempt('list', directory, () => fs.readdirSync(join(this.root, directory)).sort());
  }

  makeDirectory(path: string): void {
    this.queue.settle();
    attempt('create', path, () => fs.mkdirSync(join(this.root, path), { recursive: true }));
  }

  create(path: string): void {
    if (this.queue.take({ kind: 'create', path })) return;
    attempt('create', path, () => this.descriptor(path, fs.constants.O_CREAT));
  }

  rename(from: string, to: string): void {
    this.queue.settle();
    this.release(from);
    this.release(to);
    attempt('rename', from, () => fs.renameSync(join(this.root, from), join(this.root, to)));
  }

  remove(path: string): void {
    this.queue.settle();
    this.release(path);
    attempt('remove', path, () => fs.unlinkSync(join(this.root, path)));
  }

  syncDirectory(directory: string, waits = true): void {
    if (!waits && this.queue.takeSync({ kind: 'syncDirectory', path: directory })) return;
    this.queue.settle();
    attempt('sync', directory, () => syncDirectory(join(this.root, directory)));
  }

  size(path: string): number {
    this.queue.settle(path);
    return attempt('read', path, () => fs.statSync(join(this.root, path)).size);
  }

  zerosFrom(path: string): number {
    return this.size(path);
  }

  read(path: string, position: number, chunks: readonly Uint8Array[]): number {
    this.queue.settle(path);
    return attempt('read', path, () => fs.readvSync(this.descriptor(path), chunks, position));
  }

  write(path: string, position: number, chunks: readonly Uint8Array[], mode?: WriteMode): void {
    if (mode !== 'waits' && this.queue.takeWrite(path, position, chunks, mode === 'syncedSoon'))
      return;
    this.queue.settle();
    const wanted = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    const done = attempt('write', path, () =>
      fs.writevSync(this.descriptor(path), chunks, position),
    );
    // Node goes on after a partial write by itself, and hides the error that then stops it.
    if (done < wanted) {
      throw new DiskFullError(
        `${path}: cannot write: the disk is full, with room for ${done} of ${wanted} bytes`,
      );
    }
  }

  overwrite(path: string, bytes: Uint8Array): void {
    this.write(path, 0, [bytes]);
  }

  resize(path: string, sizeBytes: number): void {
    if (this.queue.take({ kind: 'resize', path, sizeBytes })) return;
    attempt('resize', path, () => fs.ftruncateSync(this.descriptor(path), sizeBytes));
  }

  sync(path: string, waits = true): void {
    if (!waits && this.queue.takeSync({ kind: 'sync', path })) return;
    this.queue.settle();
    attempt('sync', path, () => fs.fdatasyncSync(this.descriptor(path)));
  }

  close(): void {
    const { held } = this;
    this.held = undefined;
    this.queue.drain();
    for (const path of this.descriptors.keys()) this.release(path);
    try {
      held?.release();
    } catch {
      // The next process takes the lock over, and this error must not hide the one that led here.
    }
  }

  private descriptor(path: string, flags = 0): number {
    const open = this.descriptors.get(path);
    if (open !== undefined) return open;
    // The oldest goes. A sync covers the file, whichever descriptor it was written through.
    if (this.descriptors.size >= MAX_OPEN_FILES)
      this.release(this.descriptors.keys().next().value!);
    const descriptor = fs.openSync(join(this.root, path), fs.constants.O_RDWR | flags);
    this.descriptors.set(path, descriptor);
    return descriptor;
  }

  private release(path: string): void {
    const descriptor = this.descriptors.get(path);
    if (descriptor === undefined) return;
    this.descriptors.delete(path);
    attempt('close', path, () => fs.closeSync(descriptor));
  }
}

function attempt<T>(verb: string, path: string, call: () => T): T {
  try {
    return call();
  } catch (cause) {
    if (!(cause instanceof Error && 'errno' in cause)) throw cause;
    const fault = path === '.' ? `cannot ${verb} the directory` : `${path}: cannot ${verb}`;
    throw errorFor(fault, Number(cause.errno), cause);
  }
}

function syncDirectory(path: string): void {
  const descriptor = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}
