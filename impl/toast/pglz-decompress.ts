/** Undoes pglz. See `pglz-compress.ts` for the format. */
import { DamageError } from '../disk/damage.js';

const MIN_MATCH_BYTES = 3;
const LONG_MATCH_BYTES = 18;
/** No item yields more than a longest match, 273 bytes from 3. */
const MAX_EXPANSION = 91;
/** Below this, a loop beats the fixed cost of a call into the runtime. */
const LOOP_COPY_BYTES = 32;

/** Throws unless the whole stream gives exactly `plainBytes`. */
export function decompress(stream: Buffer, plainBytes: number): Buffer {
  // Checked first, so that a damaged size cannot claim gigabytes.
  if (plainBytes > stream.length * MAX_EXPANSION) throw damaged('it is too short for its size');
  const plain = Buffer.allocUnsafe(plainBytes);
  const end = stream.length;
  let at = 0;
  let out = 0;
  while (at < end && out < plainBytes) {
    // The marker bit above the eight flags is all that is left when they are used up.
    let control = stream[at++]! | 0x100;
    for (; control > 1 && at < end && out < plainBytes; control >>= 1) {
      if ((control & 1) === 0) {
        plain[out++] = stream[at++]!;
        continue;
      }
      const first = stream[at]!;
      let length = (first & 0x0f) + MIN_MATCH_BYTES;
      const itemEnd = at + (length === LONG_MATCH_BYTES ? 3 : 2);
      if (itemEnd > end) throw damaged('it ends inside a match');
      const distance = ((first & 0xf0) << 4) | stream[at + 1]!;
      if (length === LONG_MATCH_BYTES) length += stream[at + 2]!;
      at = itemEnd;
      if (distance === 0 || distance > out) throw damaged('a match starts outside the value');
      if (out + length > plainBytes) throw damaged('a match ends outside the value');
      repeat(plain, out - distance, out, out + length);
      out += length;
    }
  }
  if (at !== end || out !== plainBytes) throw damaged('it does not have its stated size');
  return plain;
}

/** A match may overlap its own output. Each copy then doubles what the next one can take. */
function repeat(plain: Buffer, from: number, start: number, end: number): void {
  let out = start;
  if (end - start <= LOOP_COPY_BYTES) {
    for (let at = from; out < end;) plain[out++] = plain[at++]!;
  }
  while (out < end) {
    const length = Math.min(out - from, end - out);
    plain.copyWithin(out, from, from + length);
    out += length;
  }
}

function damaged(reason: string): DamageError {
  return new DamageError(`a compressed value is damaged: ${reason}`);
}
