/** Two bits per heap page, all-visible then all-frozen, packed from the low end of each byte. */
import { PAGE_BYTES } from '../../wal/framing.js';
import { PAGE_HEADER_BYTES } from '../pages/page.js';

export const ALL_VISIBLE = 1;
export const ALL_FROZEN = 2;
const BOTH = ALL_VISIBLE | ALL_FROZEN;

const HEAP_PAGES_PER_MAP_PAGE = (PAGE_BYTES - PAGE_HEADER_BYTES) * 4;

export function mapBlockOf(heapBlock: number): number {
  return Math.floor(heapBlock / HEAP_PAGES_PER_MAP_PAGE);
}

export function mapBits(mapPage: DataView, heapBlock: number): number {
  return (mapPage.getUint8(byteOf(heapBlock)) >> shiftOf(heapBlock)) & BOTH;
}

export function setMapBits(mapPage: DataView, heapBlock: number, bits: number): void {
  const others = mapPage.getUint8(byteOf(heapBlock)) & ~(BOTH << shiftOf(heapBlock));
  mapPage.setUint8(byteOf(heapBlock), others | (bits << shiftOf(heapBlock)));
}

function byteOf(heapBlock: number): number {
  return PAGE_HEADER_BYTES + ((heapBlock % HEAP_PAGES_PER_MAP_PAGE) >> 2);
}

function shiftOf(heapBlock: number): number {
  return (heapBlock & 3) * 2;
}
