/** A byte position in the WAL. A double holds it exactly up to 8 PiB, without BigInt's cost. */
export type Lsn = number;

export const NO_LSN: Lsn = 0;

const WORD = 2 ** 32;

export function highWord(lsn: Lsn): number {
  return Math.floor(lsn / WORD);
}

export function joinWords(high: number, low: number): Lsn {
  return high * WORD + low;
}

export function readLsn(view: DataView, at: number): Lsn {
  return joinWords(view.getUint32(at + 4, true), view.getUint32(at, true));
}

export function writeLsn(view: DataView, at: number, lsn: Lsn): void {
  view.setUint32(at, lsn >>> 0, true);
  view.setUint32(at + 4, highWord(lsn), true);
}

/** PostgreSQL's spelling, such as `0/1000028`. */
export function formatLsn(lsn: Lsn): string {
  return `${highWord(lsn).toString(16)}/${(lsn >>> 0).toString(16)}`.toUpperCase();
}
