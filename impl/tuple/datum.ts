/** Each type's stored form. For a varlena that is the payload, without its header. */
import { LAYOUT, type TypeName } from '../../traces/values/type.js';
import { type Datum, type Int, canonicalInt } from '../../traces/values/value.js';
import * as format from './format.js';
import type { Arena } from './run.js';

const { readWord } = format;

const NAME_BYTES = LAYOUT.name.widthBytes;
const WORD = 2 ** 32;
/** An int8 whose high word is within this of zero is exact as a number. */
const EXACT_HIGH_WORD = 2 ** 21 - 1;

export function readDatum(type: TypeName, bytes: Buffer, start: number, end: number): Datum {
  switch (type) {
    case 'int4':
    case 'date':
      return readWord(bytes, start);
    case 'int8':
    case 'timestamp':
      return readInt8(bytes, start);
    case 'text':
    case 'varchar':
      return bytes.toString('utf8', start, end);
    case 'name':
      return bytes.toString('utf8', start, nameEnd(bytes, start, end));
    case 'bytea':
      return bytes.toString('latin1', start, end);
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
    case 'date':
      view.setInt32(at, Number(datum), true);
      return at + 4;
    case 'int8':
    case 'timestamp':
      if (typeof datum === 'number') {
        view.setInt32(at, datum, true);
        view.setInt32(at + 4, Math.floor(datum / WORD), true);
      } else {
        view.setBigInt64(at, BigInt(datum), true);
      }
      return at + 8;
    case 'text':
    case 'varchar':
      return at + arena.bytes.write(String(datum), at);
    case 'name':
      arena.bytes.fill(0, at, at + NAME_BYTES).write(String(datum), at, NAME_BYTES - 1);
      return at + NAME_BYTES;
    case 'bytea':
      return at + arena.bytes.write(String(datum), at, 'latin1');
    case 'int2':
      view.setInt16(at, Number(datum), true);
      return at + 2;
    case 'bool':
      view.setUint8(at, Number(datum));
      return at + 1;
  }
}

/** What `writeDatum` writes for a value of a variable-width type. */
export function payloadBytes(type: TypeName, datum: Datum): number {
  return type === 'bytea' ? String(datum).length : Buffer.byteLength(String(datum));
}

function nameEnd(bytes: Buffer, start: number, end: number): number {
  let at = start;
  while (at < end && bytes[at] !== 0) at++;
  return at;
}

function readInt8(bytes: Buffer, at: number): Int {
  const high = readWord(bytes, at + 4);
  if (Math.abs(high) > EXACT_HIGH_WORD) return canonicalInt(bytes.readBigInt64LE(at));
  return high * WORD + (readWord(bytes, at) >>> 0);
}
