import { type Evaluator, compile } from '../../traces/expressions/compile.js';
import { type Environment, type Scalar, positionsRead } from '../../traces/expressions/scalar.js';
import { Slots } from '../tuple/slots.js';
import type { RowSource } from './source.js';

/** Rows of the scalars' results. A scalar that is just a column passes it on without decoding it. */
export function project(
  input: RowSource,
  scalars: readonly Scalar[],
  environment: Environment,
): RowSource {
  const changesNothing =
    scalars.length === input.row.values.length &&
    scalars.every((scalar, i) => scalar.kind === 'column' && scalar.position === i);
  return changesNothing ? input : new Projection(input, scalars, environment);
}

const COMPUTED = -1;

class Projection implements RowSource {
  readonly row: Slots;
  /** For each output, the input position that it passes on, or `COMPUTED`. */
  private readonly origins: readonly number[];
  private readonly evaluators: readonly Evaluator[];
  private readonly decoded: readonly number[];

  constructor(
    private readonly input: RowSource,
    scalars: readonly Scalar[],
    private readonly environment: Environment,
  ) {
    this.origins = scalars.map((scalar) => (scalar.kind === 'column' ? scalar.position : COMPUTED));
    this.evaluators = scalars.map((scalar) => compile(scalar));
    const computed = scalars.filter((scalar) => scalar.kind !== 'column');
    this.decoded = input.row.storedAmong(positionsRead(computed));
    this.row = new Slots(
      this.origins.map((from) => (from === COMPUTED ? undefined : input.row.storedTypes[from])),
    );
  }

  refill(): boolean {
    return this.input.refill();
  }

  next(): boolean {
    if (!this.input.next()) return false;
    const { row, origins } = this;
    const source = this.input.row;
    source.decode(this.decoded);
    row.follow(source);
    for (let i = 0; i < origins.length; i++) {
      const from = origins[i]!;
      if (from === COMPUTED) {
        row.values[i] = this.evaluators[i]!(source.values, this.environment);
      } else {
        row.pass(i, source, from);
      }
    }
    return true;
  }
}
