/** PostgreSQL's page checksum. */
import { hashPage } from './checksum-kernel.js';
import { PD_CHECKSUM } from './page.js';

interface Page {
  readonly view: DataView;
  readonly words: Int32Array;
  readonly block: number;
}

export function setChecksum(page: Page): void {
  page.view.setUint16(PD_CHECKSUM, 0, true);
  // The block number makes a page that lands in the wrong place fail too.
  const hash = (hashPage(page.words) ^ page.block) >>> 0;
  page.view.setUint16(PD_CHECKSUM, (hash % 0xffff) + 1, true);
}

export function hasValidChecksum(page: Page): boolean {
  const stored = page.view.getUint16(PD_CHECKSUM, true);
  setChecksum(page);
  const valid = page.view.getUint16(PD_CHECKSUM, true) === stored;
  page.view.setUint16(PD_CHECKSUM, stored, true);
  return valid;
}
