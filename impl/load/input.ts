/** The half of a load that stores nothing: from its source to rows of its table, and to tuples. */
import type { Load } from '../../traces/binder/plan.js';
import { SqlError, Unsupported } from '../../traces/errors.js';
import { evaluate } from '../../traces/expressions/compile.js';
import type { Environment, Scalar } from '../../traces/expressions/scalar.js';
import type { Row } from '../../traces/values/value.js';
import { ChunkReader } from '../copy/chunks.js';
import { CopyRows, type OnRejected } from '../copy/rows.js';
import { type Statement, openQuery } from '../query/query.js';
import { Filter, ListedRows, type RowSource, project } from '../query/source.js';
import type { TupleBuilder } from '../tuple/builder.js';
import { blamed } from '../tuple/line.js';
import type { TupleRun } from '../tuple/run.js';

/** Rows of a load's source in the table's layout, with their defaults and past COPY's WHERE. */
export function tableRows(
  fields: RowSource,
  { columns, where }: Pick<Load, 'columns' | 'where'>,
  environment: Environment,
): RowSource {
  const rows = project(fields, columns, environment);
  return where ? new Filter(rows, where, environment) : rows;
}

/** Lends `use` the load's `tableRows`, and then closes what it opened for them. */
export function withTableRows(
  statement: Statement,
  load: Load,
  chunkBytes: number,
  onRejected: OnRejected,
  use: (rows: RowSource) => void,
): void {
  const { source } = load;
  const complete = (fields: RowSource): void => use(tableRows(fields, load, statement));
  switch (source.kind) {
    case 'values': {
      const width = source.rows[0]?.length ?? 0;
      return complete(new ListedRows(width, evaluated(source.rows, statement)));
    }
    case 'query':
      return complete(openQuery(statement, source.query));
    case 'copy': {
      const chunks = new ChunkReader(source.data, chunkBytes);
      try {
        return complete(new CopyRows(chunks, source, statement, onRejected));
      } finally {
        chunks.close();
      }
    }
  }
}

function* evaluated(
  rows: readonly (readonly Scalar[])[],
  environment: Environment,
): Generator<Row> {
  for (const row of rows) yield row.map((scalar) => evaluate(scalar, [], environment));
}

/** Small enough that a run is still in the processor's cache when it is written. */
export const RUN_BYTES = 32 * 1024;
/** A run of this size is full after any tuple. */
export const ONE_ROW = 1;

/** Why a run ends. An error belongs to the row after the run's last. */
export type RunEnd = 'full' | 'drained' | SqlError | Unsupported;

/**
 * Replaces the run's tuples with the next rows of the source's current piece. A row's error is
 * returned rather than thrown, since one of the rows before it may yet fail a constraint.
 */
export function produceRun(
  rows: RowSource,
  builder: TupleBuilder,
  run: TupleRun,
  runBytes: number,
): RunEnd {
  run.clear();
  try {
    for (;;) {
      rows.appendTuples?.(builder.attributes, run, runBytes);
      if (run.arena.usedBytes >= runBytes) return 'full';
      if (!rows.next()) return 'drained';
      builder.append(rows.row, run);
    }
  } catch (error) {
    if (error instanceof SqlError || error instanceof Unsupported)
      return blamed(error, rows.row.line);
    throw error;
  }
}
