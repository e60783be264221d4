/** Each type's stored form. For a varlena that is the payload, without its header. */
import type { TypeName } from '../../traces/values/type.js';
import { type Datum, type Int, canonicalInt } from '../../traces/values/value.js';
import type { Arena } from './run.js';

const WORD = 2 ** 32;
/** An int8 whose high word is within this of zero is exact as a number. */
const EXACT_HIGH_WORD = 2 ** 21 - 1;

export function readDatum(type: TypeName, bytes: Buffer, start: number, end: number): Datum {
  switch (type) {
    case 'int4':
      return readWord(bytes, start);
    case 'int8':
      return readInt8(bytes, start);
    case 'text':
      return bytes.toString('utf8', start, end);
    case 'int2':
      return bytes.readInt16LE(start);
    case 'bool':
      return bytes[start] !== 0;
  }
}

/** Returns the offset after the datum. */
export function writeDatum(type: TypeName, datum: Datum, arena: Arena, at: number): number {
  const { view } = arena;
  switch (type) {
    case 'int4':
      view.setInt32(at, Number(datum), true);
      return at + 4;
    case 'int8':
      if (typeof datum === 'number') {
        view.setInt32(at, datum, true);
        view.setInt32(at + 4, Math.floor(datum / WORD), true);
      } else {
        view.setBigInt64(at, BigInt(datum), true);
      }
      return at + 8;
    case 'text':
      return at + arena.bytes.write(String(datum), at);
    case 'int2':
      view.setInt16(at, Number(datum), true);
      return at + 2;
    case 'bool':
      view.setUint8(at, Number(datum));
      return at + 1;
  }
}

/** What `writeDatum` writes for a value of a variable-width type. */
export function payloadBytes(datum: Datum): number {
  return Buffer.byteLength(String(datum));
}

export function readWord(bytes: Buffer, at: number): number {
  return bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24);
}

function readInt8(bytes: Buffer, at: number): Int {
  const high = readWord(bytes, at + 4);
  if (Math.abs(high) > EXACT_HIGH_WORD) return canonicalInt(bytes.readBigInt64LE(at));
  return high * WORD + (readWord(bytes, at) >>> 0);
}
