/** A load is a loop of single inserts that stops, storing nothing, at the first error. */
import type { Load, Source } from '../traces/binder/plan.js';
import { SqlError } from '../traces/errors.js';
import { evaluate } from '../traces/expressions/compile.js';
import { type Answer, failure } from './answer.js';
import { parseLine } from './copy-fields.js';
import { copyLines } from './copy-lines.js';
import type { Database } from './database.js';
import { errorsThatMayWin } from './freedoms/which-error-wins.js';
import { HAZARDS, mixed } from './hazards.js';
import { insertRow } from './insert.js';
import { type PendingRow, runQuery } from './query.js';

export function runLoad(db: Database, load: Load): Answer {
  if (load.freeze && !db.storage(load.table).isNew) throw new SqlError('notInPrerequisiteState');
  let count = 0;
  let hazard: string | undefined;

  const attempt = (pending: PendingRow): SqlError[] => {
    try {
      const fields = pending();
      if (fields === undefined) return [];
      insertRow(
        db,
        load.table,
        load.columns.map((column) => evaluate(column, fields)),
      );
      count++;
      return [];
    } catch (error) {
      return [SqlError.from(error)];
    }
  };
  // Reading on past an error shows what else an engine could have met first.
  function* errors(): Generator<SqlError> {
    try {
      for (const unordered of sourceRows(db, load.source)) {
        const found = unordered.flatMap(attempt);
        if (mixed(found)) hazard = HAZARDS.scanOrder;
        yield* found;
      }
    } catch (error) {
      yield SqlError.from(error);
    }
  }

  const [first, ...later] = errorsThatMayWin(errors());
  if (first === undefined) return { outcome: { kind: 'count', count } };
  // No engine batches VALUES, so its first error is the only one.
  const rivals = load.source.kind === 'values' ? [] : later.map(({ sqlstate }) => sqlstate);
  return { ...failure(first), rivals, hazard };
}

function* sourceRows(db: Database, source: Source): Generator<PendingRow[]> {
  switch (source.kind) {
    case 'values':
      for (const row of source.rows) yield [() => row.map((scalar) => evaluate(scalar, []))];
      return;
    case 'query':
      return yield* runQuery(db, source.query);
    case 'copy':
      if (source.data.kind === 'file') throw new TypeError('the model takes only inline COPY data');
      for (const line of copyLines(source.data.bytes)) {
        yield [() => parseLine(line, source.format, source.fields)];
      }
  }
}
