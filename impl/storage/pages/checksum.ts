/**
 * PostgreSQL's page checksum. The page is a table of 64 rows by 32 words. Each column is hashed from
 * its own seed, followed by two rows of zeros, and the 32 results are xor-ed together.
 */
import { PAGE_BYTES } from '../../wal/framing.js';
import { PD_CHECKSUM } from './page.js';

const COLUMNS = 32;
const WORDS = PAGE_BYTES / 4;
const FNV_PRIME = 16777619;

const SEEDS = new Int32Array([
  0x5b1f36e9, 0xb8525960, 0x02ab50aa, 0x1de66d2a, 0x79ff467a, 0x9bb9f8a3, 0x217e7cd2, 0x83e13d2c,
  0xf8d4474f, 0xe39eb970, 0x42c6ae16, 0x993216fa, 0x7b093b5d, 0x98daff3c, 0xf718902a, 0x0b1c9cdb,
  0xe58f764b, 0x187636bc, 0x5d7b3bb1, 0xe73de7de, 0x92bec979, 0xcca6c0b2, 0x304a0979, 0x85aa43d4,
  0x783125bb, 0x6ca8eaa2, 0xe407eac6, 0x4b5cfc3e, 0x9fbf8c76, 0x15ca20be, 0xf2ca9fd3, 0x959bd756,
]);

interface Page {
  readonly view: DataView;
  readonly words: Int32Array;
  readonly block: number;
}

export function setChecksum(page: Page): void {
  page.view.setUint16(PD_CHECKSUM, 0, true);
  // The block number makes a page that lands in the wrong place fail too.
  const hash = (hashWords(page.words) ^ page.block) >>> 0;
  page.view.setUint16(PD_CHECKSUM, (hash % 0xffff) + 1, true);
}

export function hasValidChecksum(page: Page): boolean {
  const stored = page.view.getUint16(PD_CHECKSUM, true);
  setChecksum(page);
  const valid = page.view.getUint16(PD_CHECKSUM, true) === stored;
  page.view.setUint16(PD_CHECKSUM, stored, true);
  return valid;
}

/** Four columns at a time stay in registers, and keep the multiplier busy. */
function hashWords(words: Int32Array): number {
  let hash = 0;
  for (let column = 0; column < COLUMNS; column += 4) {
    let a = SEEDS[column]!;
    let b = SEEDS[column + 1]!;
    let c = SEEDS[column + 2]!;
    let d = SEEDS[column + 3]!;
    for (let at = column; at < WORDS; at += COLUMNS) {
      a = mix(a ^ words[at]!);
      b = mix(b ^ words[at + 1]!);
      c = mix(c ^ words[at + 2]!);
      d = mix(d ^ words[at + 3]!);
    }
    hash ^= mix(mix(a)) ^ mix(mix(b)) ^ mix(mix(c)) ^ mix(mix(d));
  }
  return hash;
}

function mix(word: number): number {
  return Math.imul(word, FNV_PRIME) ^ (word >>> 17);
}
