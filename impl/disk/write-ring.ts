/** The memory through which large writes pass to the writing thread: a ring of slots, served in order. */

declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number; shared: true }) => {
    buffer: SharedArrayBuffer;
  };
};

/** Direct I/O needs memory, position and length to be multiples of this. */
export const BLOCK_BYTES = 4096;
export const SLOT_BYTES = 2 ** 20 + BLOCK_BYTES;
export const SLOTS = 8;
const WASM_PAGE_BYTES = 2 ** 16;

/** The places of `counters`. The last two count writes, and wrap around as 32-bit integers do. */
export const COUNTER = { isUp: 0, submitted: 1, finished: 2 };
/** The places of a slot's `order`. `errno` is the writing thread's answer. */
export const ORDER = { cached: 0, direct: 1, position: 2, length: 3, errno: 4 };
const ORDER_BYTES = 64;

export class WriteRing {
  readonly counters: Int32Array;
  /** A write's bytes start as far into `bytes` as its position is into a block. */
  readonly slots: readonly { readonly order: Float64Array; readonly bytes: Buffer }[];

  constructor(readonly memory = alignedMemory(BLOCK_BYTES + SLOTS * SLOT_BYTES)) {
    this.counters = new Int32Array(memory, 0, 4);
    this.slots = Array.from({ length: SLOTS }, (_, slot) => ({
      order: new Float64Array(memory, (slot + 1) * ORDER_BYTES, ORDER_BYTES / 8),
      bytes: Buffer.from(memory, BLOCK_BYTES + slot * SLOT_BYTES, SLOT_BYTES),
    }));
  }
}

/** Only WebAssembly's memory is sure to start at a page of the system. */
function alignedMemory(bytes: number): SharedArrayBuffer {
  const pages = Math.ceil(bytes / WASM_PAGE_BYTES);
  return new WebAssembly.Memory({ initial: pages, maximum: pages, shared: true }).buffer;
}
