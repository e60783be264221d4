/** Carries out the orders of `write-behind.ts`. It keeps no file open from one to the next. */
import * as fs from 'node:fs';
import { join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { BLOCK_BYTES, COUNTER, type Call, Failure, type Order } from './orders.js';

const { O_CREAT, O_DIRECT, O_RDONLY, O_WRONLY } = fs.constants;

/** A sync takes as long as the bytes that the device still holds. One made in idle time shortens the commit's. */
const EARLY_SYNC_BYTES = 4 * 2 ** 20;

const counters: Int32Array = workerData;
let unsyncedBytes = 0;

parentPort!.on('message', ({ root, call, failure: memory }: Order) => {
  const failure = new Failure(memory);
  try {
    if (failure.errno === 0) carryOut(join(root, call.path), call);
  } catch (error) {
    const errno = error instanceof Error && 'errno' in error ? Number(error.errno) : -1;
    failure.set(
      errno,
      `${call.path}: cannot ${call.kind === 'syncDirectory' ? 'sync' : call.kind}`,
    );
  }
  Atomics.add(counters, COUNTER.finished, 1);
  Atomics.notify(counters, COUNTER.finished);
});
Atomics.store(counters, COUNTER.isUp, 1);

function carryOut(path: string, call: Call): void {
  switch (call.kind) {
    case 'create':
      return withFile(path, O_WRONLY | O_CREAT, () => {});
    case 'resize':
      return fs.truncateSync(path, call.sizeBytes);
    case 'sync':
      return withFile(path, O_WRONLY, sync);
    case 'syncDirectory':
      return withFile(path, O_RDONLY, fs.fsyncSync);
    case 'write':
      return withFile(path, O_WRONLY, (file) => {
        write(path, file, call);
        if (!call.isDirect) return;
        unsyncedBytes += call.bytes.length;
        // The system reports a lost write only once, so a failure here counts as this write's.
        if (unsyncedBytes >= EARLY_SYNC_BYTES && isLastOrder()) sync(file);
      });
  }
}

function isLastOrder(): boolean {
  const finished = Atomics.load(counters, COUNTER.finished);
  return Atomics.load(counters, COUNTER.submitted) === ((finished + 1) | 0);
}

function sync(file: number): void {
  unsyncedBytes = 0;
  fs.fdatasyncSync(file);
}

/** The whole blocks of a direct write go straight to the disk, and all else through the cache. */
function write(path: string, cached: number, call: Extract<Call, { kind: 'write' }>): void {
  const { position, bytes, isDirect } = call;
  const range = (file: number, from: number, to: number): void => {
    for (let at = from; at < to;) at += fs.writeSync(file, bytes, at, to - at, position + at);
  };
  if (!isDirect) return range(cached, 0, bytes.length);
  const headBytes = (BLOCK_BYTES - (position % BLOCK_BYTES)) % BLOCK_BYTES;
  const first = Math.min(bytes.length, headBytes);
  const end = bytes.length - ((bytes.length - first) % BLOCK_BYTES);
  range(cached, 0, first);
  try {
    withFile(path, O_WRONLY | O_DIRECT, (direct) => range(direct, first, end));
  } catch (error) {
    // Some file systems have no direct I/O, or want another alignment.
    if (!(error instanceof Error && 'code' in error && error.code === 'EINVAL')) throw error;
    range(cached, first, end);
  }
  range(cached, end, bytes.length);
}

function withFile(path: string, flags: number, use: (file: number) => void): void {
  const file = fs.openSync(path, flags);
  try {
    use(file);
  } finally {
    fs.closeSync(file);
  }
}
