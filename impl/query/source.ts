import type { Slots } from '../tuple/slots.js';

/**
 * Rows that come a piece at a time, such as a chunk of COPY data or a heap page. All I/O is in
 * `refill`, so whatever loops over `next` is a function of the piece alone.
 *
 *   while (source.refill()) while (source.next()) use(source.row);
 */
export interface RowSource {
  readonly row: Slots;
  /** Moves to the first piece, or on from one that `next` has used up. False at the end. */
  refill(): boolean;
  /** Puts the piece's next row in `row`. False when it has no more. */
  next(): boolean;
}

export function forEachRow(source: RowSource, visit: () => void): void {
  while (source.refill()) while (source.next()) visit();
}
