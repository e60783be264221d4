/**
 * Lets a directory be read when its disk is full. Recovery and shutdown write even if no statement
 * does, but nothing is lost if those writes never happen: the next open recovers again.
 *
 *   reading ---- a statement writes ----> writing   a full disk is a failure like any other
 *      |
 *      +---- a call finds no room ------> full      pages stay in memory, other changes are dropped,
 *                                                   and a statement that writes is refused
 *
 * No change reaches a full disk, so it holds what a crash at the failed call would have left.
 */
import { type Disk, DiskFullError, type WriteMode } from '../disk/disk.js';
import { PAGE_BYTES } from '../wal/framing.js';
import { DATA_DIRECTORY } from './pages/fork.js';

export class FullDiskFallback implements Disk {
  isWriting = false;
  private noRoom: DiskFullError | undefined;
  /** The files of which a change has been dropped, with the pages that they lack, by position. */
  private readonly dropped = new Map<string, Map<number, Buffer>>();
  /** Those of them that are not on the disk at all. */
  private readonly absent = new Set<string>();

  constructor(private readonly disk: Disk) {}

  get isFull(): boolean {
    return this.noRoom !== undefined;
  }

  /** Comes before any change that a later open must find. */
  startWriting(): void {
    const { noRoom } = this;
    if (noRoom !== undefined) {
      const fault = `the disk is full, so the directory is open only for reading (${noRoom.message})`;
      throw new DiskFullError(fault, { cause: noRoom });
    }
    this.isWriting = true;
  }

  /** Without room for a lock, it is enough that nobody else has one. */
  lock(): void {
    this.fits(() => this.disk.lock?.());
  }

  list(directory: string): string[] {
    return this.disk.list(directory);
  }

  makeDirectory(path: string): void {
    this.change(path, () => this.disk.makeDirectory(path));
  }

  create(path: string): void {
    if (!this.change(path, () => this.disk.create(path))) this.absent.add(path);
  }

  rename(from: string, to: string): void {
    this.change(from, () => this.disk.rename(from, to));
  }

  remove(path: string): void {
    if (!this.change(path, () => this.disk.remove(path))) this.dropped.get(path)!.clear();
  }

  syncDirectory(directory: string, waits = true): void {
    this.disk.syncDirectory(directory, waits || !this.isWriting);
  }

  size(path: string): number {
    return this.absent.has(path) ? 0 : this.disk.size(path);
  }

  zerosFrom(path: string): number {
    return this.disk.zerosFrom(path);
  }

  read(path: string, position: number, chunks: readonly Uint8Array[]): number {
    const pages = this.dropped.get(path);
    if (pages === undefined || !holdsPages(path)) return this.disk.read(path, position, chunks);
    let done = 0;
    for (const page of pagesOf(chunks)) {
      const kept = pages.get(position + done);
      if (kept !== undefined) page.set(kept);
      else if (this.absent.has(path)) break;
      else if (this.disk.read(path, position + done, [page]) < PAGE_BYTES) break;
      done += PAGE_BYTES;
    }
    return done;
  }

  write(path: string, position: number, chunks: readonly Uint8Array[], asked?: WriteMode): void {
    // A page can be kept only if its write fails at once.
    const mode = this.isWriting ? asked : 'waits';
    if (this.change(path, () => this.disk.write(path, position, chunks, mode))) return;
    if (!holdsPages(path)) return;
    const pages = this.dropped.get(path)!;
    pagesOf(chunks).forEach((page, at) => pages.set(position + at * PAGE_BYTES, Buffer.from(page)));
  }

  overwrite(path: string, bytes: Uint8Array): void {
    this.change(path, () => this.disk.overwrite(path, bytes));
  }

  resize(path: string, sizeBytes: number): void {
    this.change(path, () => this.disk.resize(path, sizeBytes));
  }

  /** WAL that a killed process left must be durable before its rows are shown, and that takes no room. */
  sync(path: string, waits = true): void {
    if (!this.dropped.has(path)) this.fits(() => this.disk.sync(path, waits || !this.isWriting));
  }

  close(): void {
    this.disk.close();
  }

  /** Returns whether the change was made. */
  private change(path: string, call: () => void): boolean {
    if (!this.isFull && this.fits(call)) return true;
    if (!this.dropped.has(path)) this.dropped.set(path, new Map());
    return false;
  }

  private fits(call: () => void): boolean {
    try {
      call();
      return true;
    } catch (error) {
      if (this.isWriting || !(error instanceof DiskFullError)) throw error;
      this.noRoom ??= error;
      return false;
    }
  }
}

function holdsPages(path: string): boolean {
  return path.startsWith(`${DATA_DIRECTORY}/`);
}

function pagesOf(chunks: readonly Uint8Array[]): Uint8Array[] {
  return chunks.flatMap((chunk) =>
    Array.from({ length: chunk.length / PAGE_BYTES }, (_, at) =>
      chunk.subarray(at * PAGE_BYTES, (at + 1) * PAGE_BYTES),
    ),
  );
}
