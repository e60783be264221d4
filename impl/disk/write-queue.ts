/**
 * A queue of calls that a thread makes while the load goes on. Large writes start it, and so do syncs
 * that nobody waits for. Until it is empty again, other changes join it or wait for it, so the disk
 * meets every call in the order in which it was made:
 *
 *   load    write WAL, sync WAL, write pages, write WAL ............ commit: wait, sync WAL
 *   thread     write WAL ... sync WAL ... write pages ... write WAL
 *
 * A large write that is soon to be synced bypasses the system's cache, and leaves the sync little to do.
 * Others stay in the cache, or a sync of the WAL would have to flush them from the device's too.
 */
import { errorFor } from './disk.js';
import { type Call, Failure } from './orders.js';
import { startedThread, writeBehind } from './write-behind.js';

/** A shorter write is quicker made than handed over. */
const LARGE_WRITE_BYTES = 2 ** 18;

/** One disk's part of the queue. Each `take…` says whether the call is queued, or is the caller's to make now. */
export class WriteQueue {
  private readonly failure = new Failure();
  /** The tickets of the last call, and of the last one on each file. */
  private last = 0;
  private readonly lastOn = new Map<string, number>();

  constructor(private readonly root: string) {}

  take(call: Call): boolean {
    return this.isBusy() && this.submit(call);
  }

  takeSync(call: Call): boolean {
    return startedThread()?.isUp === true && this.submit(call);
  }

  takeWrite(
    path: string,
    position: number,
    chunks: readonly Uint8Array[],
    isDirect: boolean,
  ): boolean {
    const length = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    const thread = length >= LARGE_WRITE_BYTES ? writeBehind() : undefined;
    if (thread === undefined) {
      if (!this.isBusy()) return false;
      const bytes = new Uint8Array(Buffer.concat(chunks));
      return this.submit({ kind: 'write', path, position, bytes, isDirect: false });
    }
    thread.inSlots(position, chunks, (at, bytes) => {
      this.submit({ kind: 'write', path, position: at, bytes, isDirect });
      return this.last;
    });
    return true;
  }

  /** Waits for the calls on one file, or else for all. Throws if any has failed. */
  settle(path?: string): void {
    if (path === undefined) this.drain();
    else startedThread()?.awaitTicket(this.lastOn.get(path) ?? 0);
    this.throwIfFailed();
  }

  drain(): void {
    startedThread()?.awaitTicket(this.last);
    this.lastOn.clear();
  }

  private isBusy(): boolean {
    const isBusy = startedThread()?.isFinished(this.last) === false;
    this.throwIfFailed();
    return isBusy;
  }

  private submit(call: Call): true {
    this.throwIfFailed();
    this.last = startedThread()!.submit({ root: this.root, call, failure: this.failure.memory });
    this.lastOn.set(call.path, this.last);
    return true;
  }

  private throwIfFailed(): void {
    const { errno } = this.failure;
    if (errno !== 0) throw errorFor(this.failure.fault, errno);
  }
}
