/** A load is a loop of single inserts that stops, storing nothing, at the first error. */
import type { Load, Source } from '../traces/binder/plan.js';
import { SqlError } from '../traces/errors.js';
import { evaluate } from '../traces/expressions/compile.js';
import { parseLine } from './copy-fields.js';
import { copyLines } from './copy-lines.js';
import { errorsOf, mixed } from './errors.js';
import type { Execution } from './execution.js';
import { errorsThatMayWin } from './freedoms/which-error-wins.js';
import { HAZARDS, brokenGenerationHazard, originHazard } from './hazards.js';
import { insertRow } from './insert.js';
import { limitLines, limitRows } from './limits.js';
import { type PendingRow, runQuery } from './query.js';
import { fireAfterTriggers } from './triggers.js';

export interface LoadResult {
  count: number;
  /** The error that one row at a time meets, and then those that may win over it. */
  errors: SqlError[];
}

export function runLoad(run: Execution, load: Load): LoadResult {
  const { notes } = run;
  notes.suspect(brokenGenerationHazard(load.table));
  const start = notes.mark();
  const tally = { count: 0, ordered: true };
  // No engine batches VALUES, so there the first error is the only one.
  const batchable = load.source.kind !== 'values';
  const errors = errorsThatMayWin(rowErrors(run, load, tally)).slice(0, batchable ? undefined : 1);

  if (!tally.ordered && notes.orderMatteredSince(start)) notes.suspect(HAZARDS.scanOrder);
  if (run.firing.depth > 0 && mixed(errors)) notes.suspect(HAZARDS.errorOrder);
  const readsTable = load.source.kind === 'query' && load.source.query.from.kind === 'table';
  notes.suspect(originHazard(readsTable || run.firing.depth > 0, errors));
  if (errors.length > 0) return { count: 0, errors };
  fireAfterTriggers(run, load.table, tally.ordered, batchable);
  if (run.firing.depth === 0) limitRows(run.db.heldRowCount, 'a database');
  return { count: tally.count, errors };
}

/** Inserts the rows. Reading on past an error shows what else an engine could have met first. */
function* rowErrors(
  run: Execution,
  load: Load,
  tally: { count: number; ordered: boolean },
): Generator<SqlError> {
  const insert = (pending: PendingRow): void => {
    const fields = pending();
    if (fields === undefined) return;
    const row = load.columns.map((column) => evaluate(column, fields, run));
    if (load.where && evaluate(load.where, row, run) !== true) return;
    if (insertRow(run, load.table, row, load.freeze)) tally.count++;
  };
  try {
    for (const unordered of sourceRows(run, load.source)) {
      tally.ordered &&= unordered.length <= 1;
      const errors = errorsOf(unordered, insert);
      if (errors.length === 0) continue;
      if (mixed(errors)) run.notes.suspect(HAZARDS.errorOrder);
      yield* errors;
    }
  } catch (error) {
    yield SqlError.from(error);
  }
}

function* sourceRows(run: Execution, source: Source): Generator<PendingRow[]> {
  switch (source.kind) {
    case 'values':
      for (const row of source.rows) yield [() => row.map((scalar) => evaluate(scalar, [], run))];
      return;
    case 'query':
      return yield* runQuery(run, source.query);
    case 'copy': {
      if (source.data.kind === 'file') throw new TypeError('the model takes only inline COPY data');
      limitLines(source.data.bytes);
      const lines = copyLines(source.data.bytes, source.format);
      if (source.format.header) lines.next();
      for (const line of lines) yield [() => parseLine(line, source.format, source.fields)];
    }
  }
}
