import type { Row } from '../../traces/values/value.js';
import type { Slots } from '../tuple/slots.js';

/**
 * Rows that come a piece at a time, such as a chunk of COPY data or a heap page. Pieces are read in
 * `refill`, so a loop over `next` does I/O only for a toasted value, a count or a sequence.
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

export function forEachDecoded(source: RowSource, visit: (reusedRow: Row) => void): void {
  const { row } = source;
  const stored = row.storedAmong([...row.values.keys()]);
  forEachRow(source, () => {
    row.decode(stored);
    visit(row.values);
  });
}
