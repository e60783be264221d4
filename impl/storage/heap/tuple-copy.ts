/**
 * The two loops that every loaded row passes through: from a batch onto a page, and from the page
 * into its WAL record. Both move whole words, since tuples start 8-aligned and are padded with zeros:
 *
 *   word   0      1      2      3       4                  5                      6 …
 *        | xmin | xmax | cmin | block | line, infomask2  | infomask, hoff, bits | data
 *
 * V8 folds a module's private constants into its code, but reloads imported ones at each use. That is
 * why this module has its own.
 */
import { copyBytes } from '../../wal/bytes.js';
import type { TupleBatch } from '../api.js';
import type { Frame } from '../pages/fork.js';
import { PAGE_HEADER_BYTES, pageLower, pageUpper, setPageBounds } from '../pages/page.js';
import * as layout from './heap-page.js';

const XMIN_WORD = layout.T_XMIN >> 2;
const CID_WORD = layout.T_CID >> 2;
const BLOCK_WORD = layout.T_CTID >> 2;
const LINE_WORD = layout.T_INFOMASK2 >> 2;
const INFOMASK_WORD = layout.T_INFOMASK >> 2;
const HEADER_BYTES = layout.MIN_TUPLE_BYTES;
const BITS = layout.T_BITS;
const LP_NORMAL = layout.LP_NORMAL;
/** Line n's pointer is word n + LINE_0_WORD of the page. */
const LINE_0_WORD = (PAGE_HEADER_BYTES >> 2) - 1;

const HIGH_HALF = ~0xffff;
const CALLERS_BITS = HIGH_HALF | layout.CONTENT_BITS;

/** Longer tuples go through `copyBytes`, which copies natively. */
const SHORT_TUPLE_BYTES = 184;

/** What storage writes into the header of each tuple. */
export interface Stamp {
  xmin: number;
  readonly cmin: number;
  readonly infomask: number;
}

/**
 * Adds the tuple at `first`, which fits, and those after it for as long as `reservedBytes` stay free.
 * Returns how many it added. Their space comes from the hole, so xmax and padding are zero already.
 */
export function copyToPage(
  heap: Frame,
  stamp: Stamp,
  source: DataView,
  { offsets, lengths, count }: Omit<TupleBatch, 'bytes'>,
  first: number,
  reservedBytes: number,
): number {
  const { words, view } = heap;
  const { xmin, cmin, infomask } = stamp;
  const blockWord = layout.ctidBlockWord(heap.block);
  let pointerWord = pageLower(view) >> 2;
  let upper = pageUpper(view);
  let next = first;
  let length = lengths[next]!;
  // No tuple is under 24 bytes, and free lines are used first, so a page never has over 291 lines.
  do {
    if (length < HEADER_BYTES) throw new RangeError('a tuple is shorter than its header');
    const from = offsets[next]!;
    upper -= (length + 7) & ~7;
    const word = upper >> 2;
    words[pointerWord] = upper | LP_NORMAL | (length << 17);
    words[word + XMIN_WORD] = xmin;
    words[word + CID_WORD] = cmin;
    words[word + BLOCK_WORD] = blockWord;
    words[word + LINE_WORD] =
      (source.getInt32(from + 4 * LINE_WORD, true) & HIGH_HALF) | (pointerWord - LINE_0_WORD);
    words[word + INFOMASK_WORD] =
      (source.getInt32(from + 4 * INFOMASK_WORD, true) & CALLERS_BITS) | infomask;
    let at = HEADER_BYTES;
    if (length <= SHORT_TUPLE_BYTES) {
      for (; at + 4 <= length; at += 4) words[word + (at >> 2)] = source.getInt32(from + at, true);
      if (at < length) {
        // The last four bytes, moved down so that zeros follow those that are left.
        const tail = source.getInt32(from + length - 4, true);
        words[word + (at >> 2)] = tail >>> (8 * (at + 4 - length));
      }
    } else {
      copyBytes(source, from + at, view, upper + at, length - at);
    }
    pointerWord++;
    if (++next === count) break;
    length = lengths[next]!;
  } while (((length + 7) & ~7) + reservedBytes <= upper - 4 * (pointerWord + 1));
  setPageBounds(view, 4 * pointerWord, upper);
  return next - first;
}

/** The length of `startBytes` of packed tuples, once `packTuples` has added these. */
export function packedEnd(
  { words }: Frame,
  firstLine: number,
  count: number,
  startBytes: number,
): number {
  let bytes = startBytes;
  for (let line = firstLine; line < firstLine + count; line++) {
    bytes += (bytes & 1) + (words[LINE_0_WORD + line]! >>> 17) - 4 * LINE_WORD;
  }
  return bytes;
}

/**
 * Writes tuples as MULTI_INSERT holds them. That is the tuple from word 4 on, with a length in place of
 * the line. It may write three zeros past each tuple's end, which also supplies the padding.
 * Returns where a further tuple would start.
 */
export function packTuples(
  { words, view }: Frame,
  firstLine: number,
  count: number,
  out: DataView,
  start: number,
): number {
  // Where byte 0 of the tuple would lie, if it were written whole.
  let base = start - 4 * LINE_WORD;
  for (let line = firstLine; line < firstLine + count; line++) {
    const pointer = words[LINE_0_WORD + line]!;
    const word = (pointer & 0x7fff) >> 2;
    const length = pointer >>> 17;
    const end = (length + 3) & ~3;
    let at = 4 * INFOMASK_WORD;
    out.setInt32(
      base + 4 * LINE_WORD,
      (words[word + LINE_WORD]! & HIGH_HALF) | (length - BITS),
      true,
    );
    if (length <= SHORT_TUPLE_BYTES) {
      for (; at < end; at += 4) out.setInt32(base + at, words[word + (at >> 2)]!, true);
    } else {
      copyBytes(view, 4 * word + at, out, base + at, end - at);
    }
    base += ((length + 1) & ~1) - 4 * LINE_WORD;
  }
  return base + 4 * LINE_WORD;
}
