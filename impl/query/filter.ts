import { compile } from '../../traces/expressions/compile.js';
import { type Scalar, positionsRead } from '../../traces/expressions/scalar.js';
import type { Row, Value } from '../../traces/values/value.js';
import type { Slots } from '../tuple/slots.js';
import type { RowSource } from './source.js';

/** WHERE */
export class Filter implements RowSource {
  readonly row: Slots;
  private readonly decoded: readonly number[];
  private readonly test: (row: Row) => Value;

  constructor(
    private readonly input: RowSource,
    condition: Scalar,
  ) {
    this.row = input.row;
    this.decoded = input.row.storedAmong(positionsRead([condition]));
    this.test = compile(condition);
  }

  refill(): boolean {
    return this.input.refill();
  }

  next(): boolean {
    while (this.input.next()) {
      this.row.decode(this.decoded);
      if (this.test(this.row.values) === true) return true;
    }
    return false;
  }
}
