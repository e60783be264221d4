import { memoryOf } from '../wal/bytes.js';
import { TIMELINE } from '../wal/framing.js';
import { type Lsn, writeLsn } from '../wal/lsn.js';
import type { FileId } from './api.js';
import { FIRST_XID, type Xid } from './transactions/status.js';

const REDO = 0;
const THIS_TIMELINE = 8;
const PREVIOUS_TIMELINE = 12;
const FULL_PAGE_WRITES = 16;
const NEXT_XID = 24;
const NEXT_OID = 32;
const OLDEST_XID = 44;
const CHECKPOINT_BYTES = 88;

/** PostgreSQL's CheckPoint structure. It is there for tools: recovery reads the control file. */
export function encodeCheckpoint(redo: Lsn, nextXid: Xid, nextFileId: FileId): Buffer {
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
