import type { TypeName } from '../../traces/values/type.js';
import type { Value } from '../../traces/values/value.js';
import { readDatum } from './datum.js';

/** Stands in `values` for a stored column that is not NULL and that nobody has decoded. */
export const UNDECODED = false;

const NO_BYTES = Buffer.alloc(0);

/**
 * The current row of some stage of a load or a query, overwritten by the next one.
 *
 * A column is either a value, or *stored*: a range of `bytes` that is already in its stored form.
 * A stored column becomes a value only for an expression that reads it, so text that merely passes
 * through never becomes a string. Either way, `values` holds `null` exactly where the row does.
 */
export class Slots {
  readonly values: Value[];
  bytes: Buffer = NO_BYTES;
  readonly starts: Int32Array;
  readonly ends: Int32Array;

  /** Takes the type of each stored column, and `undefined` for each that is a value. */
  constructor(readonly storedTypes: readonly (TypeName | undefined)[]) {
    this.values = Array.from(storedTypes, () => null);
    this.starts = new Int32Array(storedTypes.length);
    this.ends = new Int32Array(storedTypes.length);
  }

  static ofValues(width: number): Slots {
    return new Slots(Array.from({ length: width }, () => undefined));
  }

  /** Those of the positions that need `decode` before an expression reads them. */
  storedAmong(positions: readonly number[]): number[] {
    return positions.filter((position) => this.storedTypes[position] !== undefined);
  }

  decode(storedPositions: readonly number[]): void {
    const { values, bytes, starts, ends, storedTypes } = this;
    for (let i = 0; i < storedPositions.length; i++) {
      const at = storedPositions[i]!;
      if (values[at] !== UNDECODED) continue;
      values[at] = readDatum(storedTypes[at]!, bytes, starts[at]!, ends[at]!);
    }
  }
}
