/** What passes between a disk and the writing thread. */

/** Direct I/O needs memory, position and length to be multiples of this. */
export const BLOCK_BYTES = 4096;

/** The places of the thread's counters. The last two count orders, and wrap around as 32-bit integers do. */
export const COUNTER = { isUp: 0, submitted: 1, finished: 2 };

export type Call = { readonly path: string } & Readonly<
  | { kind: 'create' | 'sync' | 'syncDirectory' }
  | { kind: 'resize'; sizeBytes: number }
  /** If it `isDirect`, its bytes start as far into a block of memory as its position is into one of the file. */
  | { kind: 'write'; position: number; bytes: Uint8Array; isDirect: boolean }
>;

export interface Order {
  readonly root: string;
  readonly call: Call;
  /** The memory of the disk's `Failure`. */
  readonly failure: SharedArrayBuffer;
}

const FAULT_BYTES = 256;

/** The first of a disk's calls to fail on the thread, which carries out none after it. */
export class Failure {
  private readonly word: Int32Array;
  private readonly text: Buffer;

  constructor(readonly memory = new SharedArrayBuffer(4 + FAULT_BYTES)) {
    this.word = new Int32Array(memory, 0, 1);
    this.text = Buffer.from(memory, 4);
  }

  /** Zero while there is none. */
  get errno(): number {
    return Atomics.load(this.word, 0);
  }

  get fault(): string {
    return this.text.toString().replace(/\0+$/, '');
  }

  set(errno: number, fault: string): void {
    this.text.write(fault);
    Atomics.store(this.word, 0, errno);
  }
}
