import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Disk } from './disk.js';

/** A disk of real files. It makes `directory` if that is missing. */
export class FileDisk implements Disk {
  private readonly root: string;
  private readonly descriptors = new Map<string, number>();

  constructor(directory: string) {
    this.root = resolve(directory);
    const firstMade = fs.mkdirSync(this.root, { recursive: true });
    if (firstMade === undefined) return;
    // A commit is only as durable as the names on the way to it.
    for (let made = this.root; made !== dirname(firstMade); made = dirname(made)) {
      syncDirectory(dirname(made));
    }
  }

  list(directory: string): string[] {
    return fs.readdirSync(join(this.root, directory)).sort();
  }

  makeDirectory(path: string): void {
    fs.mkdirSync(join(this.root, path), { recursive: true });
  }

  create(path: string): void {
    this.descriptor(path, fs.constants.O_CREAT);
  }

  rename(from: string, to: string): void {
    this.release(from);
    this.release(to);
    fs.renameSync(join(this.root, from), join(this.root, to));
  }

  remove(path: string): void {
    this.release(path);
    fs.unlinkSync(join(this.root, path));
  }

  syncDirectory(directory: string): void {
    syncDirectory(join(this.root, directory));
  }

  size(path: string): number {
    return fs.statSync(join(this.root, path)).size;
  }

  read(path: string, position: number, chunks: readonly Uint8Array[]): number {
    return fs.readvSync(this.descriptor(path), chunks, position);
  }

  write(path: string, position: number, chunks: readonly Uint8Array[]): void {
    const wanted = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    const written = fs.writevSync(this.descriptor(path), chunks, position);
    // Node retries a partial write by itself, so a short count means that the disk refused the rest.
    if (written < wanted) throw new Error(`${path}: wrote only ${written} of ${wanted} bytes`);
  }

  resize(path: string, sizeBytes: number): void {
    fs.ftruncateSync(this.descriptor(path), sizeBytes);
  }

  sync(path: string): void {
    fs.fdatasyncSync(this.descriptor(path));
  }

  close(): void {
    for (const path of this.descriptors.keys()) this.release(path);
  }

  private descriptor(path: string, flags = 0): number {
    const descriptor =
      this.descriptors.get(path) ?? fs.openSync(join(this.root, path), fs.constants.O_RDWR | flags);
    this.descriptors.set(path, descriptor);
    return descriptor;
  }

  private release(path: string): void {
    const descriptor = this.descriptors.get(path);
    if (descriptor === undefined) return;
    this.descriptors.delete(path);
    fs.closeSync(descriptor);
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
