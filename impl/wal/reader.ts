import { DamageError } from '../disk/damage.js';
import { type Memory, memoryOf } from './bytes.js';
import {
  isPageHeader,
  offsetInPage,
  PAGE_BYTES,
  pageHeaderBytes,
  RECORD_HEADER_BYTES,
  recordCrc,
  XL_CRC,
  XL_INFO,
  XL_PREV,
  XL_TOT_LEN,
  XL_XID,
} from './framing.js';
import { type Lsn, NO_LSN, formatLsn, readLsn } from './lsn.js';
import { decodeBody, type RecordBody } from './record-decoder.js';
import type { Segments } from './segments.js';

export interface WalRecord extends RecordBody {
  readonly start: Lsn;
  /** 8-aligned. Pages that the record changes carry this LSN. */
  readonly end: Lsn;
  /** See record-types.ts. */
  readonly type: number;
  readonly xid: number;
  readonly totalBytes: number;
}

/**
 * Yields records from `from`, which is the start or end of one, for as long as they are whole. The
 * first one that is not marks the end of the WAL: that is what a torn tail looks like. Returns how
 * far it had read by then.
 */
export function* readWal(segments: Segments, from: Lsn): Generator<WalRecord, Lsn> {
  const cursor = new Cursor(segments, from);
  let previous = NO_LSN;
  while (cursor.enterPage(0)) {
    const start = cursor.lsn;
    const record = cursor.takeRecord();
    if (record === undefined) break;
    const { view, bytes } = record;
    if (view.getInt32(XL_CRC, true) !== recordCrc(record, 0, bytes.length)) break;
    if (previous !== NO_LSN && readLsn(view, XL_PREV) !== previous) break;
    const body = decodeBody(record);
    if (body === undefined) {
      const fault = `the record at ${formatLsn(start)} has the right checksum, but parts that do not add up`;
      throw new DamageError(`${segments.placeOf(start)}: ${fault}`);
    }
    const { blocks, main } = body;
    const type = view.getUint16(XL_INFO, true);
    const xid = view.getUint32(XL_XID, true);
    yield { start, end: cursor.lsn, type, xid, totalBytes: bytes.length, blocks, main };
    previous = start;
  }
  return cursor.lsn;
}

/** A position in the WAL, with the page around it. */
class Cursor {
  private readonly present: ReadonlySet<Lsn>;
  private page: Memory;

  constructor(
    private readonly segments: Segments,
    public lsn: Lsn,
  ) {
    this.present = new Set(segments.list());
    this.page = this.readPage();
  }

  /** At a page boundary, steps over the header. False if that is not the header to expect. */
  enterPage(remainingBytes: number): boolean {
    if (offsetInPage(this.lsn) !== 0) return true;
    this.page = this.readPage();
    if (!isPageHeader(this.page.view, this.lsn, remainingBytes)) return false;
    this.lsn += pageHeaderBytes(this.lsn, this.segments.segmentBytes);
    return true;
  }

  takeRecord(): Memory | undefined {
    const totalBytes = this.page.view.getUint32(offsetInPage(this.lsn) + XL_TOT_LEN, true);
    if (totalBytes < RECORD_HEADER_BYTES) return undefined;
    // The length may be garbage, so nothing is allocated until the page headers bear it out.
    const pieces: Buffer[] = [];
    for (let remainingBytes = totalBytes; remainingBytes > 0;) {
      if (!this.enterPage(remainingBytes)) return undefined;
      const offset = offsetInPage(this.lsn);
      const piece = this.page.bytes.subarray(offset, offset + remainingBytes);
      pieces.push(piece);
      remainingBytes -= piece.length;
      this.lsn += piece.length;
    }
    this.lsn = Math.ceil(this.lsn / 8) * 8;
    // Each page has a buffer of its own, so a record that lies within one needs no copy.
    return memoryOf(pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces));
  }

  private readPage(): Memory {
    const bytes = Buffer.allocUnsafe(PAGE_BYTES);
    if (this.present.has(this.segments.startOf(this.lsn))) {
      this.segments.read(this.lsn - offsetInPage(this.lsn), bytes);
    } else {
      bytes.fill(0);
    }
    return memoryOf(bytes);
  }
}
