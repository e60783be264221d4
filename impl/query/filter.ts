import { type Evaluator, compile } from '../../traces/expressions/compile.js';
import { type Environment, type Scalar, positionsRead } from '../../traces/expressions/scalar.js';
import type { Slots } from '../tuple/slots.js';
import type { RowSource } from './source.js';

/** WHERE */
export class Filter implements RowSource {
  readonly row: Slots;
  private readonly decoded: readonly number[];
  private readonly test: Evaluator;

  constructor(
    private readonly input: RowSource,
    condition: Scalar,
    private readonly environment: Environment,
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
      if (this.test(this.row.values, this.environment) === true) return true;
    }
    return false;
  }
}
