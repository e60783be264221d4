/**
 * The memory that a load shares with its helpers: a ring of slots, each for one piece.
 *
 *   free --offer--> offered --claim--> taken --settle--> made or declined --release--> free
 *        (loader)            (anyone)         (claimant)                   (loader)
 *
 * Only the claim is a race, and whoever wins it writes the same bytes.
 */
import { waitWhile } from '../../wait.js';
import { PAGE_BYTES } from '../../wal/framing.js';

/** How far the input is read ahead. It is the same for any number of threads, and so is the I/O. */
export const SLOTS = 8;

/** An offered slot holds the number of its job, so that a late helper cannot claim the next job's. */
const STATE = { free: 0, taken: -1, made: -2, declined: -3 };
const WORD = { job: 0, head: 1, offers: 2, firstState: 3 };
const CONTROL_BYTES = 64;

/** A line of two bytes makes a tuple of 32, and room is asked for before a line's length is known. */
const GROWTH = 17;
const MIN_OUTPUT_BYTES = 2 * PAGE_BYTES;
const MIN_TUPLE_BYTES = 24;

/** The places of a slot's `figures`. */
export const FIGURE = { inputBytes: 0, leaf: 1, firstBlock: 2, tuples: 3, lines: 4, thread: 5 };

export interface Slot {
  readonly figures: Int32Array;
  /** Lines of COPY data, or heap pages. */
  readonly input: Buffer;
  readonly output: Buffer;
  readonly offsets: Int32Array;
  readonly lengths: Int32Array;
}

export class Ring {
  readonly slots: readonly Slot[];
  private readonly control: Int32Array;
  private isAbandoned = false;

  constructor(
    readonly pieceBytes: number,
    readonly memory = new SharedArrayBuffer(CONTROL_BYTES + SLOTS * sum(sizesOf(pieceBytes))),
  ) {
    this.control = new Int32Array(memory, 0, CONTROL_BYTES / 4);
    const sizes = sizesOf(pieceBytes);
    let end = CONTROL_BYTES;
    const bytes = (size: number): Buffer => Buffer.from(memory, (end += size) - size, size);
    const words = (size: number): Int32Array =>
      new Int32Array(memory, (end += size) - size, size / 4);
    this.slots = Array.from({ length: SLOTS }, () => ({
      figures: words(sizes.figures),
      input: bytes(sizes.input),
      output: bytes(sizes.output),
      offsets: words(sizes.offsets),
      lengths: words(sizes.lengths),
    }));
  }

  /** `job` is above zero, and no other load's. */
  open(job: number): void {
    Atomics.store(this.control, WORD.head, 0);
    Atomics.store(this.control, WORD.job, job);
  }

  offer(slot: number, job: number): void {
    Atomics.store(this.control, WORD.firstState + slot, job);
    // Waking a thread costs this one as much as storing several pages does.
    if (slot % (SLOTS / 2) === SLOTS / 2 - 1) this.wakeHelpers();
  }

  /** Takes the oldest piece on offer, if there is one. */
  claim(job: number): number | undefined {
    const head = Atomics.load(this.control, WORD.head);
    for (let ahead = 0; ahead < SLOTS; ahead++) {
      const slot = (head + ahead) % SLOTS;
      const at = WORD.firstState + slot;
      if (Atomics.compareExchange(this.control, at, job, STATE.taken) === job) return slot;
    }
    return undefined;
  }

  /** For a helper: sleeps until it has a piece, or the job is over. */
  awaitClaim(job: number): number | undefined {
    for (;;) {
      const offers = Atomics.load(this.control, WORD.offers);
      if (Atomics.load(this.control, WORD.job) !== job) return undefined;
      const slot = this.claim(job);
      if (slot !== undefined) return slot;
      Atomics.wait(this.control, WORD.offers, offers);
    }
  }

  settle(slot: number, isMade: boolean): void {
    Atomics.store(this.control, WORD.firstState + slot, isMade ? STATE.made : STATE.declined);
    Atomics.notify(this.control, WORD.firstState + slot);
  }

  /** Whether the piece is made, or undefined until it is settled. */
  isMade(slot: number): boolean | undefined {
    const state = Atomics.load(this.control, WORD.firstState + slot);
    return state === STATE.made || state === STATE.declined ? state === STATE.made : undefined;
  }

  awaitClaimant(slot: number): void {
    if (this.isAbandoned || !waitWhile(this.control, WORD.firstState + slot, STATE.taken)) {
      this.isAbandoned = true;
      throw new Error('a helper thread has taken a piece of the load, and gives no answer');
    }
  }

  release(slot: number): void {
    Atomics.store(this.control, WORD.firstState + slot, STATE.free);
    Atomics.store(this.control, WORD.head, (slot + 1) % SLOTS);
  }

  /** Afterwards no helper touches a slot, and all are free. */
  close(job: number): void {
    Atomics.store(this.control, WORD.job, 0);
    for (let slot = 0; slot < SLOTS; slot++) {
      Atomics.compareExchange(this.control, WORD.firstState + slot, job, STATE.free);
      this.awaitClaimant(slot);
      this.release(slot);
    }
    this.wakeHelpers();
  }

  private wakeHelpers(): void {
    Atomics.add(this.control, WORD.offers, 1);
    Atomics.notify(this.control, WORD.offers);
  }
}

function sizesOf(pieceBytes: number): Record<keyof Slot, number> {
  // A piece of COPY data starts with the line that the one before left unfinished.
  const input = aligned(Math.max(2 * pieceBytes, PAGE_BYTES));
  const output = aligned(Math.max(GROWTH * pieceBytes, MIN_OUTPUT_BYTES));
  const list = aligned((4 * output) / MIN_TUPLE_BYTES);
  return { figures: 64, input, output, offsets: list, lengths: list };
}

/** To a cache line, which two threads should not share. */
function aligned(bytes: number): number {
  return 64 * Math.ceil(bytes / 64);
}

function sum(sizes: Record<string, number>): number {
  return Object.values(sizes).reduce((total, size) => total + size);
}
