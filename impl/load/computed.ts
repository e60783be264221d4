import type { ColumnValue } from '../../traces/binder/plan.js';
import { type Evaluator, compile } from '../../traces/expressions/compile.js';
import { type Environment, positionsRead } from '../../traces/expressions/scalar.js';
import type { Slots } from '../tuple/slots.js';

/** Fills in some columns of a row from its others, in order, decoding only what they read. */
export class ComputedColumns {
  private readonly steps: readonly { position: number; reads: number[]; compute: Evaluator }[];

  constructor(
    columns: readonly ColumnValue[],
    private readonly environment: Environment,
  ) {
    this.steps = columns.map(({ position, value }) => ({
      position,
      reads: positionsRead([value]),
      compute: compile(value),
    }));
  }

  fill(row: Slots): void {
    for (let i = 0; i < this.steps.length; i++) {
      const { position, reads, compute } = this.steps[i]!;
      row.decode(reads);
      row.assign(position, compute(row.values, this.environment));
    }
  }
}
