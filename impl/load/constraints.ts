import type { Table } from '../../traces/binder/catalog.js';
import { checksOf } from '../../traces/binder/checks.js';
import { SqlError } from '../../traces/errors.js';
import { compile } from '../../traces/expressions/compile.js';
import { positionsRead } from '../../traces/expressions/scalar.js';
import type { Row, Value } from '../../traces/values/value.js';
import { hasNulls, isNullAt } from '../tuple/format.js';
import { ColumnReader } from '../tuple/reader.js';

interface Checks {
  readonly columns: ColumnReader;
  readonly conditions: readonly ((row: Row) => Value)[];
}

/** NOT NULL, then CHECK: what a leaf asks of each row by itself. */
export class RowConstraints {
  private readonly required: readonly number[];
  private checks: Checks | undefined = undefined;

  constructor(private readonly leaf: Table) {
    this.required = leaf.columns.flatMap(({ notNull }, position) => (notNull ? [position] : []));
  }

  check(bytes: Buffer, tuple: number): void {
    const { required } = this;
    if (hasNulls(bytes, tuple)) {
      for (let i = 0; i < required.length; i++) {
        if (isNullAt(bytes, tuple, required[i]!)) throw new SqlError('notNullViolation');
      }
    }
    if (this.leaf.checks.length === 0) return;

    // Binding evaluates constants, whose errors PostgreSQL raises only once a row gets this far.
    const { columns, conditions } = (this.checks ??= bindChecks(this.leaf));
    const row = columns.read(bytes, tuple);
    for (let i = 0; i < conditions.length; i++) {
      if (conditions[i]!(row) === false) throw new SqlError('checkViolation');
    }
  }
}

function bindChecks(leaf: Table): Checks {
  const scalars = checksOf(leaf);
  return {
    columns: new ColumnReader(leaf, positionsRead(scalars)),
    conditions: scalars.map((scalar) => compile(scalar)),
  };
}
