/** Byte handling shared by WAL records and pages. Both formats are little-endian. */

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
