import { PAGE_BYTES } from '../../wal/framing.js';
import type { Lsn } from '../../wal/lsn.js';
import type { BlockAddress } from '../../wal/record-builder.js';
import type { Fork } from './fork.js';
import { setPageLsn } from './page.js';

/** A slot of the buffer pool, and the page that it holds for now. */
export class Frame implements BlockAddress {
  readonly bytes = Buffer.allocUnsafeSlow(PAGE_BYTES);
  readonly view = new DataView(this.bytes.buffer);
  readonly words = new Int32Array(this.bytes.buffer);

  /** Undefined while the frame is free. */
  owner: Fork | undefined = undefined;
  file = 0;
  fork = 0;
  block = 0;

  dirty = false;
  /** Formatted, and not changed since. */
  isNew = false;
  /** Used since the clock hand last came by. */
  referenced = false;
  /** Held in place while another page is fetched. */
  pinned = false;

  /** The same page, outside the pool. */
  static copyOf({ bytes, file, fork, block }: Frame): Frame {
    const copy = Object.assign(new Frame(), { file, fork, block });
    copy.bytes.set(bytes);
    return copy;
  }

  /** Records that the WAL record ending at `lsn` changed the page. */
  changedAt(lsn: Lsn): void {
    setPageLsn(this.view, lsn);
    this.dirty = true;
    this.isNew = false;
    this.referenced = true;
  }
}
