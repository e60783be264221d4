/** The half of a load that stores nothing: from a piece of input to tuples. */
import { SqlError, Unsupported } from '../../traces/errors.js';
import type { RowSource } from '../query/source.js';
import type { TupleBuilder } from '../tuple/builder.js';
import type { TupleRun } from '../tuple/run.js';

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
    while (run.arena.usedBytes < runBytes) {
      if (!rows.next()) return 'drained';
      builder.append(rows.row, run);
    }
    return 'full';
  } catch (error) {
    if (error instanceof SqlError || error instanceof Unsupported) return error;
    throw error;
  }
}
