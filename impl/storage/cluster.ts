/**
 * An open data directory: the parts of storage, wired together, and the checkpoints that tie them.
 *
 *   inserters, transactions --> WAL writer --> pg_wal/
 *        |                          ^ flush first
 *        +--> buffer pool ----------+--------> base/
 *   status, entries, list of files ----------> control, at each checkpoint
 */
import type { Disk } from '../disk/disk.js';
import { note } from '../events.js';
import type { Lsn } from '../wal/lsn.js';
import { RecordBuilder } from '../wal/record-builder.js';
import { RECORD } from '../wal/record-types.js';
import { Segments } from '../wal/segments.js';
import { WalWriter } from '../wal/writer.js';
import type { StoreOptions } from './api.js';
import { encodeCheckpoint } from './checkpoint-record.js';
import { type Control, writeControl } from './control-file.js';
import { Counter } from './counter.js';
import { openDirectory } from './directory.js';
import { HeapFiles } from './heap/heap-files.js';
import { BufferPool } from './pages/buffer-pool.js';
import { recover } from './recovery.js';
import type { State } from './state.js';
import { NO_XID, TransactionStatus } from './transactions/status.js';

const DEFAULT_SEGMENT_BYTES = 2 ** 24;
const DEFAULT_CHECKPOINT_WAL_BYTES = 2 ** 30;
const DEFAULT_KEEP_WAL_BYTES = 2 ** 30;

export type SavedState = Omit<Control, 'segmentBytes' | 'checkpoint' | 'unloggedIntact'>;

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
    const control = openDirectory(disk, options.segmentBytes ?? DEFAULT_SEGMENT_BYTES);

    // Redo has no writer yet and needs none: it syncs the WAL before reading it.
    let recovering = true;
    this.pool = new BufferPool(options.poolPages, {
      flush: (lsn) => {
        if (!recovering) this.wal.flush(lsn);
      },
      end: () => (recovering ? Infinity : this.wal.end),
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
    if (this.wal.end - this.redoLsn < limitBytes) return;
    note?.('checkpoint by WAL size');
    this.checkpoint(RECORD.checkpointOnline);
  }

  /** Nothing else runs meanwhile, so redo can start at the checkpoint's own record. */
  checkpoint(type: typeof RECORD.checkpointOnline | typeof RECORD.checkpointShutdown): void {
    const { wal, status, segments } = this;
    const checkpoint = wal.nextRecord;
    const record = encodeCheckpoint(checkpoint, status.nextXid, this.files.nextId);
    wal.flush(this.records.plainRecord(type, NO_XID, record));
    const state = this.persist();
    const unloggedIntact =
      type === RECORD.checkpointShutdown && state.files.some(({ logged }) => !logged);
    // Only now, with every page durable, may the control file say that older WAL is not needed.
    writeControl(this.disk, {
      segmentBytes: segments.segmentBytes,
      checkpoint,
      unloggedIntact,
      ...state,
    });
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

  close(): void {
    if (this.closed) return;
    this.closed = true;
    try {
      this.files.sweep((xid) => this.status.isCommitted(xid));
      this.checkpoint(RECORD.checkpointShutdown);
      this.pool.close();
    } finally {
      this.disk.close();
    }
  }
}
