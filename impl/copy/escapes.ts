/** The backslash escapes of COPY's text format. */
import { checkEncoding } from '../../traces/values/characters.js';
import { type Fields, NULL_FIELD } from './fields.js';

const BACKSLASH = 0x5c;
const LOWER_X = 0x78;

/** What a backslash makes of each byte that starts no number: itself, apart from six letters. */
const UNESCAPED = Uint8Array.from({ length: 256 }, (_, byte) => byte);
for (const [letter, meaning] of Object.entries({ b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 })) {
  UNESCAPED[letter.charCodeAt(0)] = meaning;
}

/** Each byte's value as a hexadecimal digit, or 16 if it is none. */
const DIGIT = Uint8Array.from({ length: 256 }, (_, byte) => {
  const digit = Number.parseInt(String.fromCharCode(byte), 16);
  return Number.isNaN(digit) ? 16 : digit;
});

export const HEX_DIGIT = DIGIT;

/** Splits lines that hold a backslash. The input stays as it is: the fields lie in a copy. */
export class EscapedLineSplitter {
  private scratch = Buffer.alloc(0);

  constructor(private readonly delimiter: number) {}

  split(raw: Buffer, start: number, end: number, fields: Fields): void {
    if (this.scratch.length < end - start) this.scratch = Buffer.allocUnsafe(2 * (end - start));
    const { scratch, delimiter } = this;
    fields.bytes = scratch;
    fields.count = 0;

    let out = 0;
    for (let at = start; at <= end; at++) {
      const rawStart = at;
      const outStart = out;
      let rawEnd = at;
      let madeRawBytes = false;
      while (at < end && raw[at] !== delimiter) {
        let byte = raw[at++]!;
        if (byte === BACKSLASH) {
          // A backslash at the very end of the data is dropped.
          if (at === end) break;
          const isHex = raw[at] === LOWER_X && at + 1 < end && DIGIT[raw[at + 1]!]! < 16;
          if (isHex || DIGIT[raw[at]!]! < 8) {
            const radix = isHex ? 16 : 8;
            // Three bytes at most: three octal digits, or `x` and two hexadecimal ones.
            const limit = Math.min(at + 3, end);
            if (isHex) at++;
            byte = 0;
            while (at < limit && DIGIT[raw[at]!]! < radix) byte = byte * radix + DIGIT[raw[at++]!]!;
            byte &= 0xff;
            madeRawBytes ||= byte === 0 || byte >= 0x80;
          } else {
            byte = UNESCAPED[raw[at++]!]!;
          }
        }
        scratch[out++] = byte;
        rawEnd = at;
      }
      const isNull = fields.spellsNull(raw, rawStart, rawEnd);
      if (madeRawBytes && !isNull) checkEncoding(scratch, outStart, out);
      fields.add(isNull ? NULL_FIELD : outStart, out);
    }
  }
}
