/**
 * The model holds every row as an object, so it refuses loads that are plainly too long. It counts
 * rows and not bytes: fewer may still fill Node's heap.
 */
import { Unsupported } from '../traces/errors.js';

const MAX_ROWS = 20_000_000;

const LF = 0x0a;

export function limitRows(rows: number, what: string): void {
  if (rows <= MAX_ROWS) return;
  throw new Unsupported(`${what} of over ${MAX_ROWS.toLocaleString('en-US')} rows on the model`);
}

/**
 * Refuses before the first row, and not after minutes. It counts line feeds without parsing, so a
 * header's and those within values count too, and lines that end in a bare carriage return do not.
 */
export function limitLines(data: Buffer): void {
  if (data.length <= MAX_ROWS) return;
  let lines = 0;
  for (let at = 0; at < data.length; at++) if (data[at] === LF) lines++;
  limitRows(lines, 'a COPY');
}
