/** What each step of a plan does to the database. */
import { leavesOf } from '../traces/binder/catalog.js';
import type { Query, Step } from '../traces/binder/plan.js';
import { SqlError } from '../traces/errors.js';
import { DONE } from '../traces/language/outcome.js';
import { printValue } from '../traces/values/text-form.js';
import { type Answer, failure } from './answer.js';
import type { Database } from './database.js';
import { queryHazard } from './hazards.js';
import { runLoad } from './load.js';
import { runQuery } from './query.js';
import { checkBounds } from './routing.js';

export function runStep(db: Database, step: Step): Answer {
  const read = step.kind === 'load' ? step.source : step;
  const hazard = 'query' in read ? queryHazard(db, read.query) : undefined;
  try {
    const answer = perform(db, step) ?? { outcome: DONE };
    return { ...answer, hazard: hazard ?? answer.hazard };
  } catch (error) {
    return { ...failure(SqlError.from(error)), hazard };
  }
}

function perform(db: Database, step: Step): Answer | void {
  switch (step.kind) {
    case 'newStorage':
      return db.newStorage(step.table);
    case 'verifyBounds':
      for (const leaf of leavesOf(db.catalog, step.table)) {
        for (const row of db.rows(leaf)) checkBounds(db.catalog, leaf, row);
      }
      return;
    case 'load':
      return runLoad(db, step);
    case 'select':
      return select(db, step.query);
    case 'checkpoint':
      return;
  }
}

function select(db: Database, query: Query): Answer {
  const groups = Array.from(runQuery(db, query), (group) =>
    group.map((pending) => pending()).filter((row) => row !== undefined),
  );
  const rows = groups
    .flat()
    .map((row) => query.outputs.map(({ type }, at) => printValue(type, row[at]!)));
  // Without ORDER BY, SQL promises no order even for a series.
  const ties = query.orderBy.length > 0 ? groups.map((group) => group.length) : [rows.length];
  return { outcome: { kind: 'rows', rows }, ties };
}
