/**
 * A bounded cache of pages, with clock replacement. A load fills frames in the order in which the
 * hand later meets them, so a dirty victim usually starts a run of consecutive blocks. The whole run
 * goes out in one write, and the next victims are clean.
 *
 *   frames   | 40 | 41 | 42 | 43 | 44 | 45 | 38 | 39 |
 *                                          ^ hand: writes 38 to 45, then reuses 38
 *
 * A frame is valid only until the next call to the pool, unless it is pinned. Callers pin for the
 * length of one call of theirs and no longer, so the pool cannot run out.
 */
import assert from 'node:assert/strict';
import { DamageError } from '../../disk/disk.js';
import { note } from '../../events.js';
import { type Lsn, formatLsn } from '../../wal/framing.js';
import { type Fork, Frame, VISIBILITY_FORK } from './fork.js';
import { formatPage, pageLsn } from './page.js';

const MIN_POOL_PAGES = 4;
const MAX_WRITE_PAGES = 128;
const MAX_READ_PAGES = 32;

/** The frames of the pool that was closed last. They are reused, since new memory is slow to touch. */
let spareFrames: Frame[] = [];

export class BufferPool {
  /** Redo has no writer yet and needs none: it syncs the WAL before reading it. */
  wal: { readonly end: Lsn; barrier(lsn: Lsn): void } = { end: Infinity, barrier() {} };
  /** Grows on demand, up to the capacity. */
  private readonly frames: Frame[] = [];
  private readonly free: Frame[] = [];
  private hand = 0;

  constructor(private readonly capacityPages: number) {
    assert(capacityPages >= MIN_POOL_PAGES, `a pool needs at least ${MIN_POOL_PAGES} pages`);
  }

  /** On a miss, also reads ahead, but not as far as `aheadLimit`. */
  read(fork: Fork, block: number, aheadLimit = 0): Frame {
    assert(block < fork.pages, 'a page is read only after it is made');
    const frame = fork.frames.get(block) ?? this.load(fork, block, aheadLimit);
    frame.referenced = true;
    return frame;
  }

  /** A page of zeros, whatever the disk holds. It extends the fork if need be. */
  zeroed(fork: Fork, block: number): Frame {
    // A map's pages are needed in any order. It gets no gaps, so that zeros on disk are always damage.
    while (fork.number === VISIBILITY_FORK && fork.pages < block) {
      this.formatted(fork, fork.pages).dirty = true;
    }
    const frame = fork.frames.get(block) ?? this.claim(fork, block);
    frame.bytes.fill(0);
    frame.referenced = true;
    fork.pages = Math.max(fork.pages, block + 1);
    return frame;
  }

  /** Like `zeroed`, with a page header. */
  formatted(fork: Fork, block: number): Frame {
    const frame = this.zeroed(fork, block);
    formatPage(frame.view);
    frame.isNew = true;
    return frame;
  }

  writeAll(): void {
    for (const frame of this.frames) if (frame.dirty) this.writeRun(frame);
  }

  writeFork(fork: Fork): void {
    const dirty = [...fork.frames.values()].filter((frame) => frame.dirty);
    dirty.sort((a, b) => a.block - b.block);
    for (const frame of dirty) if (frame.dirty) this.writeRun(frame);
  }

  /** Forgets a fork's pages without writing them. */
  discard(fork: Fork): void {
    for (const frame of fork.frames.values()) this.release(frame);
  }

  /** After the last write. */
  close(): void {
    for (const frame of this.frames) this.release(frame);
    this.free.length = 0;
    spareFrames = this.frames.splice(0);
  }

  private load(fork: Fork, block: number, aheadLimit: number): Frame {
    const limit = Math.min(aheadLimit, block + Math.min(MAX_READ_PAGES, this.capacityPages >> 2));
    const first = this.claim(fork, block);
    const run = [first];
    try {
      for (let last = first; last.block + 1 < limit && !fork.frames.has(last.block + 1);) {
        last.pinned = true;
        last = this.claim(fork, last.block + 1);
        run.push(last);
      }
      fork.read(block, run);
      for (const frame of run) requireWalUpTo(fork.path, frame, this.wal.end);
    } catch (error) {
      // Otherwise the next read would find the bad page cached, and trust it.
      for (const frame of run) this.release(frame);
      throw error;
    } finally {
      for (const frame of run) frame.pinned = false;
    }
    return first;
  }

  private claim(fork: Fork, block: number): Frame {
    const frame = this.free.pop() ?? this.grow() ?? this.evict();
    frame.owner = fork;
    frame.file = fork.file;
    frame.fork = fork.number;
    frame.block = block;
    frame.isNew = false;
    frame.referenced = true;
    fork.frames.set(block, frame);
    return frame;
  }

  private release(frame: Frame): void {
    frame.owner?.frames.delete(frame.block);
    frame.owner = undefined;
    frame.dirty = false;
    this.free.push(frame);
  }

  private grow(): Frame | undefined {
    if (this.frames.length === this.capacityPages) return undefined;
    const frame = spareFrames.pop() ?? new Frame();
    this.frames.push(frame);
    return frame;
  }

  private evict(): Frame {
    for (;;) {
      const frame = this.frames[this.hand]!;
      this.hand = (this.hand + 1) % this.frames.length;
      if (frame.referenced || frame.pinned) {
        frame.referenced = false;
        continue;
      }
      if (frame.dirty) {
        note?.('dirty page evicted');
        this.writeRun(frame, true);
      }
      frame.owner?.frames.delete(frame.block);
      return frame;
    }
  }

  /**
   * Writes the dirty pages from `first` on. With `sparesUsed` it stops at one that was used lately,
   * which would soon be dirty again, and whose every write costs a sync of the WAL.
   */
  private writeRun(first: Frame, sparesUsed = false): void {
    const fork = first.owner;
    assert(fork !== undefined, 'a free frame is clean');
    const run: Frame[] = [];
    let newestLsn = 0;
    let frame: Frame | undefined = first;
    while (frame?.dirty && !(sparesUsed && frame.referenced) && run.length < MAX_WRITE_PAGES) {
      run.push(frame);
      newestLsn = Math.max(newestLsn, pageLsn(frame.view));
      frame = fork.frames.get(frame.block + 1);
    }
    // The write-ahead rule: no page reaches the disk before the records that explain it.
    this.wal.barrier(newestLsn);
    fork.write(first.block, run);
    for (const written of run) written.dirty = false;
  }
}

/** By the write-ahead rule, a page that is newer than the WAL proves that WAL has been lost. */
export function requireWalUpTo(
  path: string,
  { view, block }: Pick<Frame, 'view' | 'block'>,
  walEnd: Lsn,
): void {
  if (pageLsn(view) <= walEnd) return;
  const lsns = `was changed at ${formatLsn(pageLsn(view))}, but the WAL ends at ${formatLsn(walEnd)}`;
  throw new DamageError(`${path}: block ${block} ${lsns}`);
}
