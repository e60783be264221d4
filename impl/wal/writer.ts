/**
 * Appends records to the WAL. The buffer mirrors the bytes of the log, page headers included:
 *
 *   ---- synced ----|-- sync queued --|---- written ----|==== buffer: used ====|  free
 *               syncedLsn        orderedLsn         bufferLsn                 end
 *
 * A record is built in place, in one piece. The few that cross a page boundary are then prised apart
 * to let the header in, so nothing else needs to know about pages. Bytes are written once and never
 * again, so a torn write cannot harm an earlier record.
 */
import { type Memory, align8, memoryOf } from './bytes.js';
import {
  LONG_HEADER_BYTES,
  type Lsn,
  PAGE_BYTES,
  RECORD_HEADER_BYTES,
  XL_CRC,
  XL_INFO,
  XL_PREV,
  XL_TOT_LEN,
  XL_XID,
  offsetInPage,
  pageHeaderBytes,
  recordCrc,
  writeLsn,
  writePageHeader,
} from './framing.js';
import {
  FILE_NODE_BYTES,
  HAS_DATA,
  HAS_IMAGE,
  IMAGE_APPLY,
  IMAGE_HAS_HOLE,
  MAIN_DATA_LONG,
  MAIN_DATA_SHORT,
  SAME_FILE,
  writeFileNode,
} from './record-layout.js';
import type { Segments } from './segments.js';

/** The buffer starts small, since most engines live for one short trace, and doubles when full. */
const FIRST_BUFFER_BYTES = 32 * 1024;
const FULL_BUFFER_BYTES = 1024 * 1024;

export class WalWriter {
  /** Where records are built. `reserve` may replace it. */
  buffer: Memory = memoryOf(Buffer.alloc(0));
  /** How many this writer has appended. */
  records = 0;
  private usedBytes = 0;
  private bufferLsn: Lsn;
  private syncedLsn: Lsn;
  private orderedLsn: Lsn;

  /** The WAL is synced up to `end` and blank after it. `lastRecord` is where that record starts. */
  constructor(
    private readonly segments: Segments,
    end: Lsn,
    public lastRecord: Lsn,
    private readonly onSync?: (end: Lsn, waits: boolean) => void,
  ) {
    this.bufferLsn = end;
    this.syncedLsn = this.orderedLsn = end;
  }

  get end(): Lsn {
    return this.bufferLsn + this.usedBytes;
  }

  /** Where the next record will start. */
  get nextRecord(): Lsn {
    const { end } = this;
    return offsetInPage(end) === 0 ? end + pageHeaderBytes(end, this.segments.segmentBytes) : end;
  }

  /** Returns the offset in `buffer` at which to build a record. `append` must be the next call. */
  reserve(maxBytes: number): number {
    // Page headers take under a hundredth of the space.
    const neededBytes = maxBytes + (maxBytes >> 6) + 3 * LONG_HEADER_BYTES;
    if (this.usedBytes + neededBytes > this.buffer.bytes.length) this.makeRoom(neededBytes);
    if (offsetInPage(this.end) === 0) this.usedBytes += this.insertPageHeader(this.usedBytes, 0);
    return this.usedBytes;
  }

  /** Fills in the header of the record just built, and returns the LSN of its aligned end. */
  append(type: number, xid: number, length: number): Lsn {
    const { buffer, usedBytes: start } = this;
    const { view } = buffer;
    view.setUint32(start + XL_TOT_LEN, length, true);
    view.setUint32(start + XL_XID, xid, true);
    writeLsn(view, start + XL_PREV, this.lastRecord);
    view.setUint32(start + XL_INFO, type, true);
    view.setInt32(start + XL_CRC, recordCrc(buffer, start, length), true);
    this.lastRecord = this.end;
    this.records++;

    let end = start + length;
    const firstBoundary = start + PAGE_BYTES - offsetInPage(this.end);
    for (let boundary = firstBoundary; boundary < end; boundary += PAGE_BYTES) {
      end += this.insertPageHeader(boundary, end - boundary);
    }
    // Zero padding keeps the log a function of the work alone.
    view.setFloat64(end, 0);
    this.usedBytes = align8(end);
    return this.end;
  }

  /** Makes the WAL durable at least up to `lsn`. */
  flush(lsn: Lsn): void {
    if (lsn <= this.syncedLsn) return;
    this.sync(true);
    this.syncedLsn = this.orderedLsn;
  }

  /** Lets no later change reach the disk until the WAL is durable up to `lsn`, and does not wait for it. */
  barrier(lsn: Lsn): void {
    if (lsn > this.orderedLsn) this.sync(false);
  }

  private sync(waits: boolean): void {
    this.writeOut();
    this.segments.sync(waits);
    this.orderedLsn = this.bufferLsn;
    this.onSync?.(this.orderedLsn, waits);
  }

  private insertPageHeader(at: number, remainingBytes: number): number {
    const { segmentBytes } = this.segments;
    const page = this.bufferLsn + at;
    const headerBytes = pageHeaderBytes(page, segmentBytes);
    this.buffer.bytes.copyWithin(at + headerBytes, at, at + remainingBytes);
    writePageHeader(this.buffer.view, at, page, segmentBytes, remainingBytes);
    return headerBytes;
  }

  private makeRoom(neededBytes: number): void {
    this.writeOut();
    const { length } = this.buffer.bytes;
    const grown = Math.max(
      FIRST_BUFFER_BYTES,
      Math.min(2 * length, FULL_BUFFER_BYTES),
      neededBytes,
    );
    if (grown > length) this.buffer = memoryOf(Buffer.allocUnsafe(grown));
  }

  private writeOut(): void {
    this.segments.write(this.bufferLsn, this.buffer.bytes.subarray(0, this.usedBytes));
    this.bufferLsn += this.usedBytes;
    this.usedBytes = 0;
  }
}

const MAX_MAIN_HEADER_BYTES = 5;

/** A page that a record changes. All pages of one record belong to the same file. */
export interface BlockAddress {
  readonly file: number;
  readonly fork: number;
  readonly block: number;
}

/**
 * Lays out a record straight in the WAL buffer, without allocating. Calls follow the order of the
 * bytes: see record-layout.ts. Payloads are written by the caller, in the space that `take` gives.
 */
export class RecordBuilder {
  private start = 0;
  private at = 0;

  constructor(private readonly wal: WalWriter) {}

  /** Returns the memory that the offsets from `take` refer to. */
  begin(maxBodyBytes: number): DataView {
    this.start = this.wal.reserve(RECORD_HEADER_BYTES + maxBodyBytes);
    this.at = this.start + RECORD_HEADER_BYTES;
    return this.wal.buffer.view;
  }

  take(bytes: number): number {
    const { at } = this;
    this.at = at + bytes;
    return at;
  }

  blockHeader(id: number, address: BlockAddress, flags: number, dataBytes: number): void {
    this.blockHeaderStart(id, address, dataBytes > 0 ? flags | HAS_DATA : flags, dataBytes);
    this.blockHeaderEnd(id, address);
  }

  /** Announces an image of the page without its hole, a range of zeros that may be empty. */
  imageHeader(id: number, address: BlockAddress, holeStart: number, holeEnd: number): void {
    this.blockHeaderStart(id, address, HAS_IMAGE, 0);
    const { view } = this.wal.buffer;
    const hasHole = holeEnd > holeStart;
    view.setUint16(this.take(2), PAGE_BYTES - (holeEnd - holeStart), true);
    view.setUint16(this.take(2), hasHole ? holeStart : 0, true);
    view.setUint8(this.take(1), hasHole ? IMAGE_APPLY | IMAGE_HAS_HOLE : IMAGE_APPLY);
    this.blockHeaderEnd(id, address);
  }

  mainDataHeader(bytes: number): void {
    const { view } = this.wal.buffer;
    if (bytes <= 0xff) {
      view.setUint16(this.take(2), MAIN_DATA_SHORT | (bytes << 8), true);
    } else {
      view.setUint8(this.take(1), MAIN_DATA_LONG);
      view.setUint32(this.take(4), bytes, true);
    }
  }

  image(page: Buffer, holeStart: number, holeEnd: number): void {
    const { bytes } = this.wal.buffer;
    page.copy(bytes, this.take(holeStart), 0, holeStart);
    page.copy(bytes, this.take(PAGE_BYTES - holeEnd), holeEnd);
  }

  payload(bytes: Uint8Array): void {
    this.wal.buffer.bytes.set(bytes, this.take(bytes.length));
  }

  /** Returns the LSN of the record's end. */
  finish(type: number, xid: number): Lsn {
    return this.wal.append(type, xid, this.at - this.start);
  }

  /** A whole record that refers to no page. */
  plainRecord(type: number, xid: number, mainData: Uint8Array): Lsn {
    this.begin(MAX_MAIN_HEADER_BYTES + mainData.length);
    this.mainDataHeader(mainData.length);
    this.payload(mainData);
    return this.finish(type, xid);
  }

  private blockHeaderStart(id: number, address: BlockAddress, flags: number, bytes: number): void {
    const forkFlags = address.fork | flags | (id > 0 ? SAME_FILE : 0);
    this.wal.buffer.view.setInt32(this.take(4), id | (forkFlags << 8) | (bytes << 16), true);
  }

  private blockHeaderEnd(id: number, address: BlockAddress): void {
    const { view } = this.wal.buffer;
    if (id === 0) writeFileNode(view, this.take(FILE_NODE_BYTES), address.file);
    view.setUint32(this.take(4), address.block, true);
  }
}
