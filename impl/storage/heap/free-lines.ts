/**
 * Pruning leaves gaps among a page's line pointers, because the tuples that stay must keep their ids.
 * Inserts fill those gaps before they lengthen the array:
 *
 *   lines   1  2  3  4  5        prune 2, 4, 5        1  -  3        insert        1  2  3
 */
import { align8 } from '../../wal/bytes.js';
import { PAGE_BYTES } from '../../wal/framing.js';
import type { Frame } from '../pages/frame.js';
import { PD_PRUNE_XID, pageLower, pageUpper, setPageBounds } from '../pages/page.js';
import { NO_XID } from '../transactions/status.js';
import * as layout from './heap-page.js';

const { UNUSED, lineCount, linePointer, linePointerOffset, setLinePointer } = layout;

const before = Buffer.alloc(PAGE_BYTES);

/** Frees these lines and packs the other tuples against the end, which leaves a hole of zeros. */
export function prune({ bytes, view: page }: Frame, deadLines: readonly number[]): void {
  for (const line of deadLines) setLinePointer(page, line, UNUSED);
  let lines = lineCount(page);
  while (lines > 0 && linePointer(page, lines) === UNUSED) lines--;

  bytes.copy(before);
  const lower = linePointerOffset(lines + 1);
  bytes.fill(0, lower);
  let upper = PAGE_BYTES;
  for (let line = 1; line <= lines; line++) {
    const pointer = linePointer(page, line);
    if (pointer === UNUSED) continue;
    const from = layout.tupleOffset(pointer);
    const length = layout.tupleLength(pointer);
    upper -= align8(length);
    before.copy(bytes, upper, from, from + length);
    setLinePointer(page, line, pointer - from + upper);
  }
  setPageBounds(page, lower, upper);
  page.setUint32(PD_PRUNE_XID, NO_XID, true);
  layout.setHasFreeLines(page, freeLineFrom(page, 1) <= lines);
}

/** Moves the tuple just added into the first free line, which exists. Returns that line. */
export function moveToFreeLine(page: DataView): number {
  const last = lineCount(page);
  const pointer = linePointer(page, last);
  const line = freeLineFrom(page, 1);
  setLinePointer(page, line, pointer);
  setLinePointer(page, last, UNUSED);
  setPageBounds(page, pageLower(page) - layout.LINE_POINTER_BYTES, pageUpper(page));
  page.setUint16(layout.tupleOffset(pointer) + layout.T_CTID + 4, line, true);
  layout.setHasFreeLines(page, freeLineFrom(page, line + 1) < last);
  return line;
}

/** One past the last line if none is free. */
function freeLineFrom(page: DataView, first: number): number {
  const lines = lineCount(page);
  let line = first;
  while (line <= lines && linePointer(page, line) !== UNUSED) line++;
  return line;
}
