import type { Aggregate } from '../binder/plan.js';
import { add } from '../values/arithmetic.js';
import { type Datum, type Value, asInt, compareDatums } from '../values/value.js';

/** The running state of one aggregate. */
export class Accumulator {
  result: Value;

  constructor(private readonly name: Aggregate['name']) {
    this.result = name === 'count' ? 0 : null;
  }

  add(value: Value): void {
    if (value === null) return;
    this.result = this.result === null ? value : this.combine(this.result, value);
  }

  private combine(soFar: Datum, value: Datum): Datum {
    switch (this.name) {
      case 'count':
        return add(asInt(soFar), 1);
      case 'sum':
        return add(asInt(soFar), asInt(value));
      case 'min':
        return compareDatums(value, soFar) < 0 ? value : soFar;
      case 'max':
        return compareDatums(value, soFar) > 0 ? value : soFar;
    }
  }
}
