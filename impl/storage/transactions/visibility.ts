import type { Snapshot } from '../api.js';
import {
  T_CID,
  T_INFOMASK,
  T_XMIN,
  XMIN_COMMITTED,
  XMIN_FROZEN,
  XMIN_INVALID,
} from '../heap/heap-page.js';
import { NO_XID, type TransactionStatus, type Xid } from './status.js';

/** What an xid is to a snapshot. A `concurrent` one had not ended when the snapshot was taken. */
type Standing = 'own' | 'concurrent' | 'committed' | 'aborted';

/** Decides which tuples a snapshot sees, and leaves hint bits on those whose fate it looks up. */
export class Visibility {
  /** Whether a hint was set since `startPage`. */
  hinted = false;
  /** Neighbouring tuples mostly share their xmin, so one remembered answer saves most lookups. */
  private lastXid = NO_XID;
  private lastStanding: Standing = 'aborted';

  constructor(
    private readonly status: TransactionStatus,
    private readonly snapshot: Snapshot,
    private readonly ownXids: ReadonlySet<Xid>,
  ) {}

  startPage(): void {
    this.hinted = false;
    this.lastXid = NO_XID;
  }

  sees(page: DataView, tuple: number): boolean {
    const hints = page.getUint16(tuple + T_INFOMASK, true) & XMIN_FROZEN;
    if (hints === XMIN_FROZEN) return true;
    if (hints === XMIN_INVALID) return false;

    const xmin = page.getUint32(tuple + T_XMIN, true);
    if (xmin !== this.lastXid) this.lastStanding = this.standingOf(xmin);
    this.lastXid = xmin;
    switch (this.lastStanding) {
      case 'committed':
        if (hints === 0) this.hint(page, tuple, XMIN_COMMITTED);
        return true;
      case 'own':
        return page.getUint32(tuple + T_CID, true) < this.snapshot.commandId;
      case 'concurrent':
        return false;
      case 'aborted':
        if (hints === XMIN_COMMITTED) throw new Error(`xid ${xmin} is hinted but never committed`);
        this.hint(page, tuple, XMIN_INVALID);
        return false;
    }
  }

  private standingOf(xid: Xid): Standing {
    if (this.ownXids.has(xid)) return 'own';
    if (xid >= this.snapshot.nextXid || this.snapshot.runningXids.has(xid)) return 'concurrent';
    return this.status.isCommitted(xid) ? 'committed' : 'aborted';
  }

  private hint(page: DataView, tuple: number, bit: number): void {
    page.setUint16(tuple + T_INFOMASK, page.getUint16(tuple + T_INFOMASK, true) | bit, true);
    this.hinted = true;
  }
}
