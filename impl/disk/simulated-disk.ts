/**
 * A disk in memory that can lose power. Whatever is not synced by then may be:
 *
 * - lost: any write or resize, and any create, rename or delete;
 * - reordered: a later change survives where an earlier one does not;
 * - torn: only some of a write's 512-byte sectors survive.
 *
 * Synced bytes and names are never harmed, and a rename is atomic.
 */
import { createHash } from 'node:crypto';
import type { Disk } from './disk.js';
import { powerLoss } from './power-loss.js';
import { SimulatedDirectory } from './simulated-directory.js';
import { SimulatedFile } from './simulated-file.js';

/** The answer to every call after a crash, so that clean-up code cannot write. */
export class DiskCrashed extends Error {
  constructor() {
    super('the disk has crashed');
  }
}

export class SimulatedDisk implements Disk {
  private root: SimulatedDirectory | undefined = new SimulatedDirectory();

  /**
   * Cuts the power and returns the disk that is found afterwards. With no seed every unsynced change
   * is lost; with one, the seed picks the survivors.
   */
  crash(diskSeed?: number): SimulatedDisk {
    const image = this.imageAfterCrash(diskSeed);
    this.root = undefined;
    return image;
  }

  /** What `crash` would return now. This disk keeps running, so one moment can yield many images. */
  imageAfterCrash(diskSeed?: number): SimulatedDisk {
    const image = new SimulatedDisk();
    image.root = this.directory('.').after(powerLoss(diskSeed));
    return image;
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
    if (!parent.entries.has(name)) parent.change({ link: [name, new SimulatedDirectory()] });
  }

  create(path: string): void {
    const [parent, name] = this.locate(path);
    if (!parent.entries.has(name)) parent.change({ link: [name, new SimulatedFile()] });
  }

  rename(from: string, to: string): void {
    const [parent, oldName] = this.locate(from);
    const [newParent, newName] = this.locate(to);
    if (parent !== newParent) throw new Error(`${from} and ${to} are in different directories`);
    parent.change({ unlink: oldName, link: [newName, this.file(from)] });
  }

  remove(path: string): void {
    const [parent, name] = this.locate(path);
    if (!parent.entries.has(name)) throw new Error(`${path}: no such file`);
    parent.change({ unlink: name });
  }

  syncDirectory(directory: string): void {
    this.directory(directory).sync();
  }

  size(path: string): number {
    return this.file(path).sizeBytes;
  }

  read(path: string, position: number, chunks: readonly Uint8Array[]): number {
    const file = this.file(path);
    return chunks.reduce((done, chunk) => done + file.read(position + done, chunk), 0);
  }

  write(path: string, position: number, chunks: readonly Uint8Array[]): void {
    const file = this.file(path);
    for (const chunk of chunks) {
      file.write(position, chunk);
      position += chunk.length;
    }
  }

  resize(path: string, sizeBytes: number): void {
    this.file(path).resize(sizeBytes);
  }

  sync(path: string): void {
    this.file(path).sync();
  }

  close(): void {
    if (this.root === undefined) throw new DiskCrashed();
  }

  private directory(path: string): SimulatedDirectory {
    if (this.root === undefined) throw new DiskCrashed();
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
