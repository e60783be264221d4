import type { Disk } from '../disk/disk.js';
import { memoryOf } from './bytes.js';
import {
  LONG_HEADER_BYTES,
  type Lsn,
  PAGE_BYTES,
  TIMELINE,
  highWord,
  joinWords,
  offsetInPage,
  writePageHeader,
} from './framing.js';

export const WAL_DIRECTORY = 'pg_wal';

const SEGMENT_NAME = /^[0-9A-F]{24}$/;

/** Sizes under 1 MiB let a short trace switch segments, but PostgreSQL's tools refuse them. */
export function isSegmentSize(bytes: number): boolean {
  return bytes >= 2 ** 14 && bytes <= 2 ** 30 && Number.isInteger(Math.log2(bytes));
}

/** The files that hold the WAL. A segment goes by the LSN of its first byte. */
export class Segments {
  /** The segment being written. Every earlier one is synced before this one reaches the disk. */
  private current: { readonly start: Lsn; readonly path: string } | undefined;
  /** The segment last asked about. A reader asks again for every page. */
  private named: { readonly start: Lsn; readonly path: string } | undefined;

  constructor(
    private readonly disk: Disk,
    readonly segmentBytes: number,
  ) {}

  /** Where a new WAL begins. Segment 0 stays unused, so that no record has LSN 0. */
  get origin(): Lsn {
    return this.segmentBytes;
  }

  startOf(lsn: Lsn): Lsn {
    return lsn - (lsn % this.segmentBytes);
  }

  pathOf(lsn: Lsn): string {
    const start = this.startOf(lsn);
    if (this.named?.start === start) return this.named.path;
    const words = [TIMELINE, highWord(lsn), Math.floor((lsn >>> 0) / this.segmentBytes)];
    const name = words.map((word) => word.toString(16).padStart(8, '0')).join('');
    this.named = { start, path: `${WAL_DIRECTORY}/${name.toUpperCase()}` };
    return this.named.path;
  }

  /** The file and block, for a message. */
  placeOf(lsn: Lsn): string {
    return `${this.pathOf(lsn)}: block ${Math.floor((lsn % this.segmentBytes) / PAGE_BYTES)}`;
  }

  /** Less than a segment's only after a crash while it was made, or while its end was erased. */
  sizeOf(start: Lsn): number {
    return this.disk.size(this.pathOf(start));
  }

  /** After this LSN, the segment has only zeros. */
  zerosFrom(start: Lsn): Lsn {
    return start + this.disk.zerosFrom(this.pathOf(start));
  }

  /** Oldest first. */
  list(): Lsn[] {
    return this.disk
      .list(WAL_DIRECTORY)
      .filter((name) => SEGMENT_NAME.test(name))
      .map((name) => {
        const low = parseInt(name.slice(16), 16) * this.segmentBytes;
        return joinWords(parseInt(name.slice(8, 16), 16), low);
      });
  }

  /** Reads within one segment, which exists. */
  read(lsn: Lsn, into: Uint8Array): void {
    into.fill(0, this.disk.read(this.pathOf(lsn), lsn % this.segmentBytes, [into]));
  }

  write(lsn: Lsn, bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length;) {
      const offset = (lsn + done) % this.segmentBytes;
      const length = Math.min(bytes.length - done, this.segmentBytes - offset);
      const path = this.switchTo(lsn + done - offset);
      this.disk.write(path, offset, [bytes.subarray(done, done + length)], 'syncedSoon');
      done += length;
    }
  }

  /** Makes everything written so far durable: now, or else before any later change. */
  sync(waits = true): void {
    if (this.current !== undefined) this.disk.sync(this.current.path, waits);
  }

  /** Starts the WAL of a new directory with a page header, which tells it from a WAL that is lost. */
  createFirst(): void {
    const { bytes, view } = memoryOf(Buffer.alloc(LONG_HEADER_BYTES));
    writePageHeader(view, 0, this.origin, this.segmentBytes, 0);
    this.write(this.origin, bytes);
    this.sync();
  }

  /** Syncs what an earlier process may have written from `lsn` on. */
  syncFrom(lsn: Lsn): void {
    const starts = this.list().filter((start) => start >= this.startOf(lsn));
    // Sync before writing: if a write survived a crash and an earlier resize did not, the segment
    // would be left with a size that looks like damage.
    for (const start of starts) this.disk.sync(this.pathOf(start));
    // A segment is synced before the next one is made, so only the last can have had a sync fail.
    if (starts.length > 0) this.writeAgain(Math.max(starts.at(-1)!, lsn - offsetInPage(lsn)));
    this.disk.syncDirectory(WAL_DIRECTORY);
  }

  /** Durably turns everything from `end` on into zeros. */
  eraseFrom(end: Lsn): void {
    // Newest first, and one at a time: a break before the last segment would pass for damage.
    for (const start of this.list().reverse()) {
      const path = this.pathOf(start);
      if (start >= end) {
        this.disk.remove(path);
        this.disk.syncDirectory(WAL_DIRECTORY);
      } else if (start === this.startOf(end)) {
        this.disk.resize(path, end - start);
        this.disk.resize(path, this.segmentBytes);
        this.disk.sync(path);
      }
    }
  }

  /** Removes the segments that end at or before `lsn`. */
  removeBefore(lsn: Lsn): void {
    const old = this.list().filter((start) => start + this.segmentBytes <= lsn);
    for (const start of old) this.disk.remove(this.pathOf(start));
    if (old.length > 0) this.disk.syncDirectory(WAL_DIRECTORY);
  }

  /**
   * After a failed sync, the system may still show bytes that it has given up on writing, and report
   * the next sync as a success. This makes them dirty again, up to the first page with no header.
   */
  private writeAgain(firstPage: Lsn): void {
    const path = this.pathOf(firstPage);
    const start = firstPage % this.segmentBytes;
    const pages: Buffer[] = [];
    for (;;) {
      const page = Buffer.allocUnsafe(PAGE_BYTES);
      const readBytes = this.disk.read(path, start + pages.length * PAGE_BYTES, [page]);
      if (readBytes < PAGE_BYTES || page.readUInt16LE(0) === 0) break;
      pages.push(page);
    }
    if (pages.length === 0) return;
    this.disk.write(path, start, pages);
    this.disk.sync(path);
  }

  private switchTo(start: Lsn): string {
    if (this.current?.start === start) return this.current.path;
    this.sync(false);
    const path = this.pathOf(start);
    this.disk.create(path);
    // The file has its full size before its first byte: PostgreSQL's tools read whole pages, and
    // recovery can tell one that has been cut short. Only the segment that recovery has ended in exists already.
    if (this.current !== undefined || this.sizeOf(start) < this.segmentBytes) {
      this.disk.resize(path, this.segmentBytes);
      this.disk.sync(path, false);
    }
    this.disk.syncDirectory(WAL_DIRECTORY, false);
    this.current = { start, path };
    return path;
  }
}
