/** Hands orders to the thread that writes. There is one, for all the disks of this thread. */
import { Worker } from 'node:worker_threads';
import { waitWhile } from '../wait.js';
import { DiskError } from './disk.js';
import { BLOCK_BYTES, COUNTER, type Order } from './orders.js';

export const SLOT_BYTES = 2 ** 20 + BLOCK_BYTES;
export const SLOTS = 16;
/** Bounds the memory of the small writes, which travel with their orders. */
const MAX_ORDERS = 128;

/** Null if the system has refused the thread or its memory. */
let started: WritingThread | null | undefined;

export const startedThread = (): WritingThread | undefined => started ?? undefined;

/** Gives nothing until the thread is up. The first call starts it. */
export function writeBehind(): WritingThread | undefined {
  try {
    if (started === undefined) started = new WritingThread();
  } catch (error) {
    started = null;
    warn(error);
  }
  return started?.isUp ? started : undefined;
}

function warn(error: unknown): void {
  process.emitWarning(`no thread for writes: ${String(error)}`);
}

/** An order's ticket is the number of orders up to it. */
class WritingThread {
  private readonly counters = new Int32Array(new SharedArrayBuffer(12));
  private readonly memory = alignedMemory(SLOTS * SLOT_BYTES);
  /** For each slot, the ticket of its last write. */
  private readonly slotTickets: number[] = [];
  private nextSlot = 0;
  private submitted = 0;
  private readonly worker: Worker;

  constructor() {
    const script = new URL('writing-thread.js', import.meta.url);
    this.worker = new Worker(script, { workerData: this.counters, execArgv: [] });
    this.worker.unref();
    this.worker.on('error', warn);
  }

  get isUp(): boolean {
    return Atomics.load(this.counters, COUNTER.isUp) === 1;
  }

  submit(order: Order): number {
    this.awaitTicket(this.submitted + 1 - MAX_ORDERS);
    Atomics.store(this.counters, COUNTER.submitted, ++this.submitted | 0);
    this.worker.postMessage(order);
    return this.submitted;
  }

  /** Copies a write into aligned memory, a slot at a time. `submit` gives the ticket of each. */
  inSlots(
    position: number,
    chunks: readonly Uint8Array[],
    submit: (position: number, bytes: Buffer) => number,
  ): void {
    let at = position;
    let slot: Buffer | undefined;
    let usedBytes = 0;
    const send = (bytes: Buffer): void => {
      this.slotTickets[this.nextSlot] = submit(at, bytes);
      this.nextSlot = (this.nextSlot + 1) % SLOTS;
      at += bytes.length;
      slot = undefined;
    };
    for (const chunk of chunks) {
      for (let done = 0; done < chunk.length;) {
        if (slot === undefined) [slot, usedBytes] = [this.freeSlot().subarray(at % BLOCK_BYTES), 0];
        const copied = Buffer.prototype.copy.call(chunk, slot, usedBytes, done);
        done += copied;
        usedBytes += copied;
        if (usedBytes === slot.length) send(slot);
      }
    }
    if (slot !== undefined) send(slot.subarray(0, usedBytes));
  }

  isFinished(ticket: number): boolean {
    return ticket <= this.finished();
  }

  awaitTicket(ticket: number): void {
    for (let finished; (finished = this.finished()) < ticket;) {
      if (this.isUp && waitWhile(this.counters, COUNTER.finished, finished | 0)) continue;
      Atomics.store(this.counters, COUNTER.isUp, 0);
      throw new DiskError('the thread for writes gives no answer');
    }
  }

  private finished(): number {
    return this.submitted - ((this.submitted - Atomics.load(this.counters, COUNTER.finished)) | 0);
  }

  private freeSlot(): Buffer {
    this.awaitTicket(this.slotTickets[this.nextSlot] ?? 0);
    return Buffer.from(this.memory, this.nextSlot * SLOT_BYTES, SLOT_BYTES);
  }
}

declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number; shared: true }) => {
    buffer: SharedArrayBuffer;
  };
};

/** Only WebAssembly's memory is sure to start at a page of the system. */
function alignedMemory(bytes: number): SharedArrayBuffer {
  const pages = Math.ceil(bytes / 2 ** 16);
  return new WebAssembly.Memory({ initial: pages, maximum: pages, shared: true }).buffer;
}
