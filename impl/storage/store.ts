/**
 * An open data directory: the parts of storage, wired together, and the checkpoints that tie them.
 *
 *   inserters, transactions --> WAL writer --> pg_wal/
 *        |                          ^ flush first
 *        +--> buffer pool ----------+--------> base/
 *   status, entries, list of files ----------> control, at each checkpoint
 */
import assert from 'node:assert/strict';
import { type Disk, failStop } from '../disk/disk.js';
import { note } from '../events.js';
import { memoryOf } from '../wal/bytes.js';
import { type Lsn, TIMELINE, writeLsn } from '../wal/framing.js';
import { type RecordCounts, countRecords } from '../wal/reader.js';
import { RECORD } from '../wal/record-layout.js';
import { Segments } from '../wal/segments.js';
import { WatermarkWriter } from '../wal/tail.js';
import { RecordBuilder, WalWriter } from '../wal/writer.js';
import type { FileId, StoreOptions } from './api.js';
import { type Control, FORMAT, writeControl } from './control-file.js';
import { Counter } from './counter.js';
import { claimDirectory, openDirectory } from './directory.js';
import { FullDiskFallback } from './full-disk.js';
import { HeapFiles } from './heap/heap-files.js';
import type { StoreContext } from './heap/page-log.js';
import { BufferPool } from './pages/buffer-pool.js';
import { findWalEnd, recover, redoStart } from './recovery.js';
import { Transaction } from './transactions/transaction.js';
import { FIRST_XID, NO_XID, TransactionStatus, type Xid } from './xids.js';

const DEFAULT_SEGMENT_BYTES = 2 ** 24;
const DEFAULT_CHECKPOINT_WAL_BYTES = 2 ** 30;
const DEFAULT_KEEP_WAL_BYTES = 2 ** 30;

export type SavedState = Omit<Control, 'segmentBytes' | 'checkpoint' | 'unloggedIntact' | 'format'>;

/** Sets up an empty disk, or recovers what an earlier store left on it. */
export function openStore(disk: Disk, options: StoreOptions): Store {
  try {
    const store = new Store(disk, options);
    disk.removeStaleLocks?.();
    return store;
  } catch (error) {
    if (disk.lock !== undefined) disk.close();
    throw error;
  }
}

export class Store implements StoreContext {
  readonly pool: BufferPool;
  readonly files: HeapFiles;
  readonly status: TransactionStatus;
  readonly valueIds = new Counter();
  readonly entries: Map<string, string>;
  readonly wal: WalWriter;
  readonly records: RecordBuilder;
  redoLsn: Lsn;
  closed = false;
  private readonly segments: Segments;
  private readonly disk: Disk;
  private readonly fallback: FullDiskFallback;
  private readonly watermark: WatermarkWriter;
  /** The control file as it was found, if the last shutdown was clean. */
  private readonly shutDownWith: Control | undefined;

  constructor(
    device: Disk,
    readonly options: StoreOptions,
  ) {
    this.fallback = new FullDiskFallback(device);
    const disk = (this.disk = failStop(this.fallback));
    claimDirectory(device, this.fallback);
    // A new directory has nothing to read, so its set-up fails on a full disk.
    const control = openDirectory(device, options.segmentBytes ?? DEFAULT_SEGMENT_BYTES);
    this.segments = new Segments(disk, control.segmentBytes);
    const walEnd = findWalEnd(disk, this.segments, control);

    this.pool = new BufferPool(options.poolPages);
    this.files = new HeapFiles(disk, this.pool, control.nextFileId, control.files);
    this.status = new TransactionStatus(control.nextXid, Buffer.from(control.committed, 'base64'));
    this.valueIds.restartAt(control.lastValueId);
    this.entries = new Map(control.entries);

    this.redoLsn = redoStart(this.segments, control);
    recover(this, this.segments, this.redoLsn, walEnd);
    const { end, lastRecord, isShutDown } = walEnd;
    this.watermark = new WatermarkWriter(disk, { synced: end, checkpoint: control.checkpoint });
    this.wal = new WalWriter(this.segments, end, lastRecord, (lsn, waits) =>
      this.watermark.walSynced(lsn, waits),
    );
    this.records = new RecordBuilder(this.wal);
    this.pool.wal = this.wal;

    if (!control.unloggedIntact) this.files.resetUnlogged();
    // The watermark's name must be durable before a control file counts on it.
    if (control.format < FORMAT) disk.syncDirectory('.');
    if (control.unloggedIntact || control.format < FORMAT) {
      writeControl(disk, { ...control, unloggedIntact: false, format: FORMAT });
    }
    this.shutDownWith = isShutDown ? control : undefined;
  }

  /** Costs nothing until the transaction writes. Several may be open at once. */
  begin(): Transaction {
    return new Transaction(this);
  }

  /** The records logged since an earlier `wal.end`. Reading them back flushes the WAL. */
  recordsSince(lsn: Lsn): RecordCounts {
    this.wal.flush(this.wal.end);
    return countRecords(this.segments, lsn);
  }

  /** Allowed while transactions are open. */
  checkpoint(): void {
    assert(!this.closed, 'the store is open');
    this.startWriting();
    this.writeCheckpoint(RECORD.checkpointOnline);
  }

  startWriting(): void {
    this.fallback.startWriting();
  }

  startXid(): Xid {
    this.startWriting();
    return this.status.start();
  }

  checkpointIfDue(): void {
    const limitBytes = this.options.checkpointWalBytes ?? DEFAULT_CHECKPOINT_WAL_BYTES;
    if (this.wal.end - this.redoLsn < limitBytes) return;
    note?.('checkpoint by WAL size');
    this.writeCheckpoint(RECORD.checkpointOnline);
  }

  /** Nothing else runs meanwhile, so redo can start at the checkpoint's own record. */
  private writeCheckpoint(type: number): void {
    const { wal, status, segments } = this;
    const checkpoint = wal.nextRecord;
    const record = encodeCheckpoint(checkpoint, status.nextXid, this.files.nextId);
    wal.flush(this.records.plainRecord(type, NO_XID, record));
    const state = this.persist();
    const unloggedIntact =
      type === RECORD.checkpointShutdown && state.files.some(({ logged }) => !logged);
    // Only now, with every page durable, may the control file say that older WAL is not needed.
    writeControl(this.disk, {
      format: FORMAT,
      segmentBytes: segments.segmentBytes,
      checkpoint,
      unloggedIntact,
      ...state,
    });
    this.watermark.controlSynced(checkpoint);
    this.redoLsn = checkpoint;
    segments.removeBefore(checkpoint - (this.options.keepWalBytes ?? DEFAULT_KEEP_WAL_BYTES));
  }

  /** Makes every page durable, and returns the rest of the state. */
  persist(): SavedState {
    return {
      nextXid: this.status.nextXid,
      committed: this.status.bitmap().toString('base64'),
      nextFileId: this.files.nextId,
      lastValueId: this.valueIds.saveForCheckpoint(),
      files: this.files.persist(),
      entries: [...this.entries],
    };
  }

  /**
   * If nothing has been written since a clean shutdown, lets the next open find one still, and so keep
   * the unlogged files. Returns false, and does nothing, if it would take a checkpoint to shut down.
   */
  leaveAsFound(): boolean {
    const { fallback, shutDownWith } = this;
    if (fallback.isFull) return true;
    if (fallback.isWriting || shutDownWith === undefined) return false;
    if (shutDownWith.unloggedIntact) {
      // The unlogged files are lost without this write, so a full disk must be reported.
      fallback.startWriting();
      writeControl(this.disk, { ...shutDownWith, format: FORMAT });
    }
    return true;
  }

  /** Shuts down cleanly and closes the disk's files. Open transactions count as aborted. */
  close(): void {
    if (this.closed) return;
    this.closed = true;
    try {
      if (!this.leaveAsFound()) {
        this.files.sweep((xid) => this.status.isCommitted(xid));
        this.writeCheckpoint(RECORD.checkpointShutdown);
      }
      this.pool.close();
    } finally {
      this.disk.close();
    }
  }
}

const REDO = 0;
const THIS_TIMELINE = 8;
const PREVIOUS_TIMELINE = 12;
const FULL_PAGE_WRITES = 16;
const NEXT_XID = 24;
const NEXT_OID = 32;
const OLDEST_XID = 44;
const CHECKPOINT_BYTES = 88;

/** PostgreSQL's CheckPoint structure. It is there for tools: recovery reads the control file. */
function encodeCheckpoint(redo: Lsn, nextXid: Xid, nextFileId: FileId): Buffer {
  const { bytes, view } = memoryOf(Buffer.alloc(CHECKPOINT_BYTES));
  writeLsn(view, REDO, redo);
  view.setUint32(THIS_TIMELINE, TIMELINE, true);
  view.setUint32(PREVIOUS_TIMELINE, TIMELINE, true);
  view.setUint8(FULL_PAGE_WRITES, 1);
  view.setUint32(NEXT_XID, nextXid, true);
  view.setUint32(NEXT_OID, nextFileId, true);
  view.setUint32(OLDEST_XID, FIRST_XID, true);
  return bytes;
}
