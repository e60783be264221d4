import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { DiskError } from './disk-error.js';
import type { Disk } from './disk.js';
import { lockDirectory } from './lock.js';

/** Well under the 256 that some systems allow a process. */
const MAX_OPEN_FILES = 128;

/** A disk of real files. It makes the directory if that is missing. A failed call is a `DiskError`. */
export class FileDisk implements Disk {
  private readonly root: string;
  private readonly descriptors = new Map<string, number>();
  private unlock: (() => void) | undefined;

  constructor(readonly location: string) {
    this.root = resolve(location);
    const firstMade = fs.mkdirSync(this.root, { recursive: true });
    if (firstMade === undefined) return;
    // A commit is only as durable as the names on the way to it.
    for (let made = this.root; made !== dirname(firstMade); made = dirname(made)) {
      syncDirectory(dirname(made));
    }
  }

  lock(): void {
    this.unlock ??= attempt('lock', '.', () => lockDirectory(this.root));
  }

  list(directory: string): string[] {
    return attempt('list', directory, () => fs.readdirSync(join(this.root, directory)).sort());
  }

  makeDirectory(path: string): void {
    attempt('create', path, () => fs.mkdirSync(join(this.root, path), { recursive: true }));
  }

  create(path: string): void {
    attempt('create', path, () => this.descriptor(path, fs.constants.O_CREAT));
  }

  rename(from: string, to: string): void {
    this.release(from);
    this.release(to);
    attempt('rename', from, () => fs.renameSync(join(this.root, from), join(this.root, to)));
  }

  remove(path: string): void {
    this.release(path);
    attempt('remove', path, () => fs.unlinkSync(join(this.root, path)));
  }

  syncDirectory(directory: string): void {
    attempt('sync', directory, () => syncDirectory(join(this.root, directory)));
  }

  size(path: string): number {
    return attempt('read', path, () => fs.statSync(join(this.root, path)).size);
  }

  read(path: string, position: number, chunks: readonly Uint8Array[]): number {
    return attempt('read', path, () => fs.readvSync(this.descriptor(path), chunks, position));
  }

  write(path: string, position: number, chunks: readonly Uint8Array[]): void {
    const wanted = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    const done = attempt('write', path, () =>
      fs.writevSync(this.descriptor(path), chunks, position),
    );
    // Node goes on after a partial write by itself, and hides the error that then stops it.
    if (done < wanted) {
      throw new DiskError(`${path}: cannot write: there is room for ${done} of ${wanted} bytes`);
    }
  }

  resize(path: string, sizeBytes: number): void {
    attempt('resize', path, () => fs.ftruncateSync(this.descriptor(path), sizeBytes));
  }

  sync(path: string): void {
    attempt('sync', path, () => fs.fdatasyncSync(this.descriptor(path)));
  }

  close(): void {
    const { unlock } = this;
    this.unlock = undefined;
    for (const path of this.descriptors.keys()) this.release(path);
    try {
      unlock?.();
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
    const known = getSystemErrorMap().get(Number(cause.errno));
    const reason = known === undefined ? cause.message : `${known[1]} (${known[0]})`;
    const fault = path === '.' ? `cannot ${verb} the directory` : `${path}: cannot ${verb}`;
    throw new DiskError(`${fault}: ${reason}`, { cause });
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
