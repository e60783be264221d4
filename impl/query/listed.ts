import type { Row } from '../../traces/values/value.js';
import { Slots } from '../tuple/slots.js';
import type { RowSource } from './source.js';

/** Rows that exist as values. A generator is not advanced before its row is asked for. */
export class ListedRows implements RowSource {
  readonly row: Slots;
  private readonly rows: Iterator<Row>;
  private finished = false;

  constructor(width: number, rows: Iterable<Row>) {
    this.row = Slots.ofValues(width);
    this.rows = rows[Symbol.iterator]();
  }

  refill(): boolean {
    return !this.finished;
  }

  next(): boolean {
    const result = this.rows.next();
    if (result.done === true) {
      this.finished = true;
      return false;
    }
    result.value.forEach((value, position) => (this.row.values[position] = value));
    return true;
  }
}
