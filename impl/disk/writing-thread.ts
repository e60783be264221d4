/** Carries out the writes of `write-behind.ts`. Whole blocks go straight to the disk, and ends through the cache. */
import { fdatasyncSync, writeSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import { BLOCK_BYTES, COUNTER, ORDER, SLOTS, WriteRing } from './write-ring.js';

/** A sync takes as long as the bytes that the device still holds. One made in idle time shortens the loader's. */
const EARLY_SYNC_BYTES = 4 * 2 ** 20;

const { counters, slots } = new WriteRing(workerData);

Atomics.store(counters, COUNTER.isUp, 1);
for (let finished = 0, unsyncedBytes = 0; ;) {
  while (Atomics.load(counters, COUNTER.submitted) === finished)
    Atomics.wait(counters, COUNTER.submitted, finished);
  const { order, bytes } = slots[finished & (SLOTS - 1)]!;
  try {
    carryOut(order, bytes);
    unsyncedBytes += order[ORDER.length]!;
    const isIdle = Atomics.load(counters, COUNTER.submitted) === ((finished + 1) | 0);
    if (isIdle && unsyncedBytes >= EARLY_SYNC_BYTES) {
      unsyncedBytes = 0;
      // The system reports a lost write only once, so a failure here counts as this write's.
      fdatasyncSync(order[ORDER.cached]!);
    }
    order[ORDER.errno] = 0;
  } catch (error) {
    order[ORDER.errno] = error instanceof Error && 'errno' in error ? Number(error.errno) : -1;
  }
  Atomics.store(counters, COUNTER.finished, (finished = (finished + 1) | 0));
  Atomics.notify(counters, COUNTER.finished);
}

function carryOut(order: Float64Array, bytes: Buffer): void {
  const start = order[ORDER.position]! % BLOCK_BYTES;
  const origin = order[ORDER.position]! - start;
  const end = start + order[ORDER.length]!;
  const write = (descriptor: number, from: number, to: number): void => {
    for (let at = from; at < to;) at += writeSync(descriptor, bytes, at, to - at, origin + at);
  };
  const firstBlock = Math.min(end, start === 0 ? 0 : BLOCK_BYTES);
  const lastBlockEnd = Math.max(firstBlock, end - (end % BLOCK_BYTES));
  write(order[ORDER.cached]!, start, firstBlock);
  try {
    write(order[ORDER.direct]!, firstBlock, lastBlockEnd);
  } catch (error) {
    // Some file systems open a file for direct I/O, and then want another alignment.
    if (!(error instanceof Error && 'code' in error && error.code === 'EINVAL')) throw error;
    write(order[ORDER.cached]!, firstBlock, lastBlockEnd);
  }
  write(order[ORDER.cached]!, lastBlockEnd, end);
}
