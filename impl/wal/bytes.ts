/** Byte handling shared by WAL records and pages. Both formats are little-endian. */
import { crc32c as nativeCrc32c } from '@node-rs/crc32';

/** Above this, a native copy repays the view that it allocates. */
const LONG_COPY_BYTES = 160;

/** Memory under two views: `bytes` for native calls on long ranges, `view` for fields. */
export interface Memory {
  readonly bytes: Buffer;
  readonly view: DataView;
}

export function memoryOf(bytes: Buffer): Memory {
  return { bytes, view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length) };
}

let lastViewed = memoryOf(Buffer.alloc(0));

/** Makes no new view of the bytes that it was last asked for. */
export function viewOf(bytes: Buffer): DataView {
  if (bytes !== lastViewed.bytes) lastViewed = memoryOf(bytes);
  return lastViewed.view;
}

export function align8(length: number): number {
  return (length + 7) & ~7;
}

export function copyBytes(
  source: DataView,
  from: number,
  target: DataView,
  to: number,
  length: number,
): void {
  if (length > LONG_COPY_BYTES) return copyNatively(source, from, target, to, length);
  let done = 0;
  for (; done + 4 <= length; done += 4) {
    target.setInt32(to + done, source.getInt32(from + done, true), true);
  }
  for (; done < length; done++) target.setUint8(to + done, source.getUint8(from + done));
}

function copyNatively(
  source: DataView,
  from: number,
  target: DataView,
  to: number,
  length: number,
): void {
  const range = new Uint8Array(source.buffer, source.byteOffset + from, length);
  new Uint8Array(target.buffer, target.byteOffset + to, length).set(range);
}

const POLYNOMIAL = 0x82f63b78;

/** Below this, the native call costs more than it saves. */
const NATIVE_FROM_BYTES = 256;

/** Eight tables of 256. Table k gives the effect of a byte that k more bytes follow. */
const TABLES = new Int32Array(8 * 256).map((_, index) => {
  let crc = index & 0xff;
  for (let bit = 0; bit < 8 * ((index >> 8) + 1); bit++) {
    crc = (crc >>> 1) ^ (crc & 1 ? POLYNOMIAL : 0);
  }
  return crc;
});

/** Extends `crc`, the CRC-32C of what came before (0 for nothing). The result is a signed word. */
export function crc32c(memory: Memory, start: number, end: number, crc: number): number {
  if (end - start >= NATIVE_FROM_BYTES) {
    return nativeCrc32c(memory.bytes.subarray(start, end), crc >>> 0) | 0;
  }
  const { view } = memory;
  let state = ~crc;
  let at = start;
  for (; at + 8 <= end; at += 8) {
    const first = state ^ view.getInt32(at, true);
    state = foldWord(first, 4 * 256) ^ foldWord(view.getInt32(at + 4, true), 0);
  }
  if (at + 4 <= end) {
    state = foldWord(state ^ view.getInt32(at, true), 0);
    at += 4;
  }
  for (; at < end; at++) state = (state >>> 8) ^ TABLES[(state ^ view.getUint8(at)) & 0xff]!;
  return ~state;
}

function foldWord(word: number, base: number): number {
  return (
    TABLES[base + 768 + (word & 0xff)]! ^
    TABLES[base + 512 + ((word >>> 8) & 0xff)]! ^
    TABLES[base + 256 + ((word >>> 16) & 0xff)]! ^
    TABLES[base + (word >>> 24)]!
  );
}
