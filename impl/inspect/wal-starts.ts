/** Where a reader can enter the WAL without having read what came before. */
import { align8, memoryOf } from '../wal/bytes.js';
import { isPageHeader, PAGE_BYTES, pageHeaderBytes, XLP_REM_LEN } from '../wal/framing.js';
import type { Lsn } from '../wal/lsn.js';
import type { Segments } from '../wal/segments.js';

/** The first record that starts in a segment, which may open with the rest of an earlier one. */
export function firstRecordIn(segments: Segments, segment: Lsn): Lsn | undefined {
  const { bytes, view } = memoryOf(Buffer.alloc(PAGE_BYTES));
  for (let page = segment; page < segment + segments.segmentBytes; page += PAGE_BYTES) {
    segments.read(page, bytes);
    const remainingBytes = view.getUint32(XLP_REM_LEN, true);
    if (!isPageHeader(view, page, remainingBytes)) return undefined;
    if (remainingBytes >= PAGE_BYTES) continue;
    const offset = pageHeaderBytes(page, segments.segmentBytes) + align8(remainingBytes);
    if (offset < PAGE_BYTES) return page + offset;
  }
  return undefined;
}
