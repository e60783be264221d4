import { type Int, type Row, canonicalInt } from '../../traces/values/value.js';
import { Slots } from '../tuple/slots.js';
import { ListedRows } from './listed.js';
import type { RowSource } from './source.js';

/** `generate_series` */
export function openSeries(start: Int, stop: Int, step: Int): RowSource {
  return typeof start === 'number' && typeof stop === 'number' && typeof step === 'number'
    ? new NumberSeries(start, stop, step)
    : new ListedRows(1, bigSeries(BigInt(start), BigInt(stop), BigInt(step)));
}

class NumberSeries implements RowSource {
  readonly row = Slots.ofValues(1);

  constructor(
    private upcoming: number,
    private readonly stop: number,
    private readonly step: number,
  ) {}

  refill(): boolean {
    return this.step > 0 ? this.upcoming <= this.stop : this.upcoming >= this.stop;
  }

  next(): boolean {
    if (!this.refill()) return false;
    this.row.values[0] = this.upcoming;
    // A sum too large to be exact lies beyond `stop` however it is rounded.
    this.upcoming += this.step;
    return true;
  }
}

function* bigSeries(start: bigint, stop: bigint, step: bigint): Generator<Row> {
  for (let value = start; step > 0n ? value <= stop : value >= stop; value += step) {
    yield [canonicalInt(value)];
  }
}
