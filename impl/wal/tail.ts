/**
 * Tells damage from a torn tail. Only unsynced bytes can tear, and three things show that the place
 * where reading stopped had been synced:
 *
 *   | good | BAD | …        ^ the watermark        it is moved only after a sync
 *   | good | BAD | …        || a later segment     one is made only after the last is synced
 *   | good | BAD | … COMMIT | any record |         nothing is logged until a commit or checkpoint is synced
 */
import { DamageError, type Disk } from '../disk/disk.js';
import { crc32c, memoryOf } from './bytes.js';
import {
  type Lsn,
  PAGE_BYTES,
  RECORD_HEADER_BYTES,
  XLP_REM_LEN,
  XL_INFO,
  XL_TOT_LEN,
  formatLsn,
  isPageHeader,
  offsetInPage,
  readLsn,
  writeLsn,
} from './framing.js';
import { readWal } from './reader.js';
import { RECORD, baseType } from './record-layout.js';
import type { Segments } from './segments.js';

const ALWAYS_SYNCED: readonly number[] = [
  RECORD.commit,
  RECORD.checkpointOnline,
  RECORD.checkpointShutdown,
];

const ZEROS = Buffer.alloc(PAGE_BYTES);
const page = memoryOf(Buffer.alloc(PAGE_BYTES));

/**
 * `end` is that of the last whole record, and `stop` is how far the reader got after it. Returns
 * whether anything suggests that the WAL once went on. Throws if it provably did, and was synced.
 */
export function hasTornTail(segments: Segments, end: Lsn, stop: Lsn, watermark: Lsn): boolean {
  const present = segments.list();
  if (present.some((start) => start > stop)) {
    if (present.includes(segments.startOf(stop))) throw damaged(segments, end);
    throw new DamageError(`${segments.pathOf(stop)}: the segment is missing`);
  }
  const last = present.at(-1)!;
  // A damaged length carries the reader to the next segment, whose header then contradicts it.
  if (end < last && stop === last && startsWithHeader(segments, last)) throw damaged(segments, end);
  const sizeBytes = segments.sizeOf(last);
  let isTorn = sizeBytes < segments.segmentBytes;
  if (isTorn && sizeBytes > 0 && last + sizeBytes !== end) {
    throw new DamageError(`${segments.placeOf(last + sizeBytes)}: the segment is cut short`);
  }
  if (end < watermark) {
    const isMissing = watermark > segments.startOf(stop) && segments.startOf(stop) > last;
    const fault = isMissing
      ? `${segments.pathOf(stop)}: the segment is missing`
      : `${segments.placeOf(end)}: the record at ${formatLsn(end)} is damaged`;
    throw new DamageError(`${fault}, and the WAL was synced up to ${formatLsn(watermark)}`);
  }
  // No stretch of zeros is long enough to show that nothing follows it.
  const zerosFrom = segments.zerosFrom(last);
  for (let at = end; at < zerosFrom;) {
    const offset = offsetInPage(at);
    const pageLsn = at - offset;
    segments.read(pageLsn, page.bytes);
    if (page.bytes.compare(ZEROS, offset, PAGE_BYTES, offset) !== 0) {
      if (holdsSyncedRecord(segments, pageLsn, offset)) throw damaged(segments, end);
      isTorn = true;
    }
    at = pageLsn + PAGE_BYTES;
  }
  return isTorn;
}

function startsWithHeader(segments: Segments, start: Lsn): boolean {
  segments.read(start, page.bytes);
  return isPageHeader(page.view, start, page.view.getUint32(XLP_REM_LEN, true));
}

/** Past a bad record nothing says where the next one starts, so every aligned place is tried. */
function holdsSyncedRecord(segments: Segments, pageLsn: Lsn, from: number): boolean {
  const { view } = page;
  for (let at = from; at < PAGE_BYTES; at += 8) {
    if (view.getUint32(at + XL_TOT_LEN, true) < RECORD_HEADER_BYTES) continue;
    if (at + XL_INFO < PAGE_BYTES && !isAlwaysSynced(view.getUint16(at + XL_INFO, true))) continue;
    const [first, second] = readWal(segments, pageLsn + at);
    if (first !== undefined && isAlwaysSynced(first.type) && second !== undefined) return true;
  }
  return false;
}

function isAlwaysSynced(type: number): boolean {
  return ALWAYS_SYNCED.includes(baseType(type));
}

function damaged(segments: Segments, lsn: Lsn): DamageError {
  return new DamageError(
    `${segments.placeOf(lsn)}: the record at ${formatLsn(lsn)} is damaged, and later WAL shows that it was synced`,
  );
}

/**
 * How far the WAL is known to have been synced. The WAL cannot say this of its own end, since damage
 * there takes the evidence with it. So each sync is followed by a note in a file of its own:
 *
 *   write WAL -> sync WAL -> overwrite the watermark -> acknowledge
 *
 * Whichever version of the note a crash leaves, it is true, so it needs no sync to be trusted. A killed
 * process leaves the last one. A power loss may leave an older one, which an occasional sync bounds.
 */
const WATERMARK_PATH = 'watermark';

/** The watermark is synced once for this many syncs of the WAL. */
const WATERMARK_SYNC_INTERVAL = 32;

const SYNCED = 0;
const CHECKPOINT = 8;
const CRC = 16;
const WATERMARK_BYTES = 20;

export interface Watermark {
  /** The WAL was durable up to here, which is the end of a record. */
  readonly synced: Lsn;
  /** A control file with this checkpoint was durable. */
  readonly checkpoint: Lsn;
}

/** Gives nothing if the file is missing or bad, and the control file does not count on it yet. */
export function readWatermark(disk: Disk, isRequired: boolean): Watermark | undefined {
  const memory = memoryOf(Buffer.alloc(WATERMARK_BYTES));
  const { bytes, view } = memory;
  const exists = disk.list('.').includes(WATERMARK_PATH);
  if (exists && disk.size(WATERMARK_PATH) >= WATERMARK_BYTES) {
    disk.read(WATERMARK_PATH, 0, [bytes]);
    if (view.getInt32(CRC, true) === crc32c(memory, 0, CRC, 0)) {
      return { synced: readLsn(view, SYNCED), checkpoint: readLsn(view, CHECKPOINT) };
    }
  }
  if (!isRequired) return undefined;
  throw new DamageError(`${WATERMARK_PATH}: ${exists ? 'fails its checksum' : 'is missing'}`);
}

export class WatermarkWriter {
  private readonly memory = memoryOf(Buffer.alloc(WATERMARK_BYTES));
  private walSyncs = 0;

  /** Makes `first` durable, apart from the name of a new file. */
  constructor(
    private readonly disk: Disk,
    first: Watermark,
  ) {
    disk.create(WATERMARK_PATH);
    writeLsn(this.memory.view, SYNCED, first.synced);
    this.store(CHECKPOINT, first.checkpoint);
    disk.sync(WATERMARK_PATH);
  }

  /** If the WAL's sync was only a barrier, the note reaches the disk after it all the same. */
  walSynced(end: Lsn, waits: boolean): void {
    this.store(SYNCED, end);
    if (++this.walSyncs % WATERMARK_SYNC_INTERVAL === 0) this.disk.sync(WATERMARK_PATH, waits);
  }

  controlSynced(checkpoint: Lsn): void {
    this.store(CHECKPOINT, checkpoint);
  }

  private store(field: number, lsn: Lsn): void {
    const { memory } = this;
    writeLsn(memory.view, field, lsn);
    memory.view.setInt32(CRC, crc32c(memory, 0, CRC, 0), true);
    this.disk.overwrite(WATERMARK_PATH, memory.bytes);
  }
}
