/**
 * Rebuilds the state from the last checkpoint and the WAL after it. Every open runs this, since a
 * clean shutdown is just the case where nothing follows the checkpoint.
 *
 *   checkpoint                          end
 *       |---- whole records: redo ------>|-- torn --|-- later writes that survived: erase --|
 *
 * Recovery logs nothing and leaves the control file alone, so a crash in it changes nothing.
 */
import { DamageError } from '../disk/damage.js';
import { note } from '../events.js';
import { LONG_HEADER_BYTES } from '../wal/framing.js';
import { formatLsn, type Lsn, NO_LSN } from '../wal/lsn.js';
import { readWal, type WalRecord } from '../wal/reader.js';
import { baseType, RECORD } from '../wal/record-types.js';
import { type Segments, WAL_DIRECTORY } from '../wal/segments.js';
import { examineTail } from '../wal/tail.js';
import type { EntryChanges } from './api.js';
import { decodeSequence, decodeValueIds } from './counter.js';
import { redoDelete } from './heap/delete.js';
import { redoInsert, redoMultiInsert } from './heap/insert-redo.js';
import { redoVisible } from './heap/marks.js';
import { redoImages, redoSynced } from './heap/skipped-wal.js';
import { redoFreeze, redoPrune } from './heap/vacuum-records.js';
import type { State } from './state.js';
import { applyAbort, applyCommit } from './transactions/endings.js';
import { decodeCreate, decodeEnding, decodeMessage } from './transactions/records.js';
import type { Xid } from './transactions/status.js';

export interface WalTail {
  readonly end: Lsn;
  readonly lastRecord: Lsn;
}

export function recover(state: State, segments: Segments, checkpoint: Lsn): WalTail {
  const from = checkpoint === NO_LSN ? segments.origin : checkpoint;
  // A killed process leaves records that can be read but are not durable. Once redo has written
  // their pages, or a query has shown their rows, a power loss must not take them back.
  segments.syncFrom(from);

  const uncommittedEntries = new Map<Xid, EntryChanges>();
  const records = readWal(segments, from);
  let end = segments.origin + LONG_HEADER_BYTES;
  let lastRecord = NO_LSN;
  let next = records.next();
  for (; !next.done; next = records.next()) {
    redo(state, next.value, uncommittedEntries);
    end = next.value.end;
    lastRecord = next.value.start;
  }
  const stop = next.value;
  if (checkpoint !== NO_LSN && lastRecord === NO_LSN) {
    throw new DamageError(`${segments.placeOf(from)}: no checkpoint record at ${formatLsn(from)}`);
  }
  if (stop === segments.origin) {
    throw new DamageError(`${segments.placeOf(stop)}: the start of the WAL is missing`);
  }

  const isCommitted = (xid: Xid): boolean => state.status.isCommitted(xid);
  // If the tail was damaged and not torn, a page may hold its rows, under xids that will be reused.
  if (examineTail(segments, end, stop) === 'torn') {
    note?.('torn WAL tail erased');
    state.files.verify(isCommitted, end);
  }
  // New records could end just where a stale one starts, and the next recovery would read on into it.
  segments.eraseFrom(end);
  state.files.sweep(isCommitted);
  return { end, lastRecord };
}

function redo(state: State, record: WalRecord, uncommittedEntries: Map<Xid, EntryChanges>): void {
  const { xid } = record;
  state.status.reserve(xid);
  switch (baseType(record.type)) {
    case RECORD.insert:
      return redoInsert(state, record);
    case RECORD.multiInsert:
      return redoMultiInsert(state, record);
    case RECORD.delete:
      return redoDelete(state, record);
    case RECORD.prune:
      return redoPrune(state, record);
    case RECORD.freezePage:
      return redoFreeze(state, record);
    case RECORD.visible:
      return redoVisible(state, record);
    case RECORD.sequence: {
      const { file, reserved } = decodeSequence(record);
      return state.files.get(file).sequence.restartAt(reserved);
    }
    case RECORD.nextOid:
      return state.valueIds.restartAt(decodeValueIds(record));
    case RECORD.createStorage: {
      const { file, logged } = decodeCreate(record);
      state.files.add(file, xid, logged);
      return;
    }
    case RECORD.pageImages:
      return redoImages(state, record);
    case RECORD.message: {
      const { changes, synced } = decodeMessage(record);
      uncommittedEntries.set(xid, changes);
      return redoSynced(state, synced);
    }
    case RECORD.commit:
      applyCommit(state, decodeEnding(record), uncommittedEntries.get(xid) ?? new Map());
      uncommittedEntries.delete(xid);
      return;
    case RECORD.abort:
      return applyAbort(state, decodeEnding(record));
    case RECORD.checkpointOnline:
    case RECORD.checkpointShutdown:
      return;
    default:
      throw new DamageError(
        `${WAL_DIRECTORY}: the record at ${formatLsn(record.start)} has an unknown type`,
      );
  }
}
