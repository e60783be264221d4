/**
 * An open data directory: the parts of storage, wired together, and the checkpoints that tie them.
 *
 *   inserters, transactions --> WAL writer --> pg_wal/
 *        |                          ^ flush first
 *        +--> buffer pool ----------+--------> base/
 *   status, entries, list of files ----------> control, at each checkpoint
 */
import type { Disk } from '../disk/disk.js';
import type { Lsn } from '../wal/lsn.js';
import { RecordBuilder } from '../wal/record-builder.js';
import { RECORD } from '../wal/record-types.js';
import { Segments, WAL_DIRECTORY } from '../wal/segments.js';
import { WalWriter } from '../wal/writer.js';
import type { StoreOptions } from './api.js';
import { encodeCheckpoint } from './checkpoint-record.js';
import { readOrCreateControl, writeControl } from './control-file.js';
import { Counter } from './counter.js';
import { HeapFiles } from './heap/heap-files.js';
import { BufferPool } from './pages/buffer-pool.js';
import { DATA_DIRECTORY } from './pages/fork.js';
import { recover } from './recovery.js';
import type { State } from './state.js';
import { NO_XID, TransactionStatus } from './transactions/status.js';

const DEFAULT_SEGMENT_BYTES = 2 ** 24;
const DEFAULT_CHECKPOINT_WAL_BYTES = 2 ** 30;
const DEFAULT_KEEP_WAL_BYTES = 2 ** 30;

export class Cluster implements State {
  readonly pool: BufferPool;
  readonly files: HeapFiles;
  readonly status: TransactionStatus;
  readonly valueIds = new Counter();
  readonly entries: Map<string, string>;
  readonly wal: WalWriter;
  readonly records: RecordBuilder;
  /** Where redo would start after a crash now. */
  redoLsn: Lsn;
  closed = false;
  readonly segments: Segments;

  constructor(
    private readonly disk: Disk,
    readonly options: StoreOptions,
  ) {
    const control = readOrCreateControl(disk, options.segmentBytes ?? DEFAULT_SEGMENT_BYTES);
    disk.makeDirectory(WAL_DIRECTORY);
    disk.makeDirectory(DATA_DIRECTORY);
    // This also covers a control file that a killed process renamed but did not sync.
    disk.syncDirectory('.');

    // Redo has no writer yet and needs none: it syncs the WAL before reading it.
    let recovering = true;
    this.pool = new BufferPool(options.poolPages, (lsn) => {
      if (!recovering) this.wal.flush(lsn);
    });
    this.files = new HeapFiles(disk, this.pool, control.nextFileId, control.files);
    this.status = new TransactionStatus(control.nextXid, Buffer.from(control.committed, 'base64'));
    this.valueIds.restartAt(control.lastValueId);
    this.entries = new Map(control.entries);
    this.segments = new Segments(disk, control.segmentBytes);

    const { end, lastRecord } = recover(this, this.segments, control.checkpoint);
    this.redoLsn = Math.max(control.checkpoint, this.segments.origin);
    this.wal = new WalWriter(this.segments, end, lastRecord);
    this.records = new RecordBuilder(this.wal);
    recovering = false;

    if (control.unloggedIntact) writeControl(disk, { ...control, unloggedIntact: false });
    else this.files.resetUnlogged();
  }

  /** Callers are between records: no page holds a change that is not logged. */
  checkpointIfDue(): void {
    const limitBytes = this.options.checkpointWalBytes ?? DEFAULT_CHECKPOINT_WAL_BYTES;
    if (this.wal.end - this.redoLsn >= limitBytes) this.checkpoint(RECORD.checkpointOnline);
  }

  /** Nothing else runs meanwhile, so redo can start at the checkpoint's own record. */
  checkpoint(type: typeof RECORD.checkpointOnline | typeof RECORD.checkpointShutdown): void {
    const { wal, status, segments } = this;
    const checkpoint = wal.nextRecord;
    const nextFileId = this.files.nextId;
    const record = encodeCheckpoint(checkpoint, status.nextXid, nextFileId);
    wal.flush(this.records.plainRecord(type, NO_XID, record));
    const files = this.files.persist();
    // Only now, with every page durable, may the control file say that older WAL is not needed.
    writeControl(this.disk, {
      segmentBytes: segments.segmentBytes,
      checkpoint,
      nextXid: status.nextXid,
      committed: status.bitmap().toString('base64'),
      nextFileId,
      lastValueId: this.valueIds.saveForCheckpoint(),
      unloggedIntact: type === RECORD.checkpointShutdown && files.some(({ logged }) => !logged),
      files,
      entries: [...this.entries],
    });
    this.redoLsn = checkpoint;
    segments.removeBefore(checkpoint - (this.options.keepWalBytes ?? DEFAULT_KEEP_WAL_BYTES));
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.files.sweep((xid) => this.status.isCommitted(xid));
    this.checkpoint(RECORD.checkpointShutdown);
    this.disk.close();
  }
}
