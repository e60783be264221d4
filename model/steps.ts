/** What each step of a plan does to the database. */
import { leavesOf } from '../traces/binder/catalog.js';
import type { Load, Query, Step } from '../traces/binder/plan.js';
import { SqlError } from '../traces/errors.js';
import { evaluate } from '../traces/expressions/compile.js';
import { DONE } from '../traces/language/outcome.js';
import { maxInteger } from '../traces/values/integer.js';
import { printValue } from '../traces/values/text-form.js';
import type { Row } from '../traces/values/value.js';
import { type Answer, failure } from './answer.js';
import { checkConstraints, isDuplicate } from './constraints.js';
import { errorsOf, mixed } from './errors.js';
import type { Execution } from './execution.js';
import { spellPosition } from './freedoms/sequence-position.js';
import { HAZARDS, brokenCheckHazard, originHazard, queryHazard } from './hazards.js';
import { checkSize } from './insert.js';
import { runLoad } from './load.js';
import { asScanned, holds, queryRows, scan } from './query.js';
import { checkBounds } from './routing.js';
import { Rows } from './rows.js';
import { mayFreeze } from './visibility.js';

type StepOf<K extends Step['kind']> = Extract<Step, { kind: K }>;

/** `depth` is the number of open savepoints. A step without an answer of its own is just done. */
export function runStep(
  run: Execution,
  step: Exclude<Step, StepOf<'lock'>>,
  depth: number,
): Answer | void {
  const { db } = run;
  switch (step.kind) {
    case 'newStorage':
      return db.newStorage(step.table, depth);
    case 'dropStorage':
      return void db.storages.delete(step.table.name);
    case 'rewrite':
      return rewrite(run, step, depth);
    case 'newSequence': {
      const sequence = { max: maxInteger(step.sequence.type), unlogged: step.unlogged };
      db.sequences.set(step.sequence.name, sequence);
      return void run.positions.set(sequence, { last: 0 });
    }
    case 'dropSequence':
      return void db.sequences.delete(step.name);
    case 'verifyBounds':
      run.notes.suspect(brokenCheckHazard(db, step.table));
      for (const leaf of leavesOf(db.catalog, step.table)) {
        for (const row of db.rows(leaf)) checkBounds(db.catalog, leaf, row);
      }
      return;
    case 'verifyRows':
      run.notes.suspect(brokenCheckHazard(db, step.table));
      return inAnyOrder(run, db.rows(step.table), (row) => checkConstraints(step.table, row));
    case 'verifyUnique':
      return verifyUnique(run, step);
    case 'fail':
      throw new SqlError(step.condition);
    case 'load':
      return load(run, step, depth);
    case 'delete':
      return deleteRows(run, step);
    case 'select':
      return select(run, step.query);
    case 'readSequence': {
      const sequence = db.sequences.get(step.sequence);
      if (sequence === undefined) throw new SqlError('undefinedTable');
      return { outcome: spellPosition(run.positions.get(sequence)!) };
    }
    case 'vacuum':
    case 'checkpoint':
      return;
  }
}

function inAnyOrder(run: Execution, rows: readonly Row[], visit: (row: Row) => void): void {
  const start = run.notes.mark();
  const errors = errorsOf(rows, visit);
  if (mixed(errors)) run.notes.suspect(HAZARDS.errorOrder);
  // The leaves are in no known order either, so an earlier one's draws count as another row's.
  if ((rows.length > 1 || start.draws > 0) && run.notes.orderMatteredSince(start))
    run.notes.suspect(HAZARDS.scanOrder);
  run.notes.suspect(originHazard(true, errors));
  if (errors[0] !== undefined) throw errors[0];
}

function rewrite(run: Execution, { table, fills }: StepOf<'rewrite'>, depth: number): void {
  const rows = run.db.rows(table);
  run.db.newStorage(table, depth, true);
  inAnyOrder(run, rows, (old) => {
    const kept: Row = old.map((value, at) => (table.columns[at]!.dropped ? null : value));
    const row = fills.reduce(
      (done, { position, value }) => done.with(position, evaluate(value, done, run)),
      kept,
    );
    checkConstraints(table, row);
    checkSize(run, table, row);
    run.append(table, row, false);
  });
}

function verifyUnique({ db }: Execution, { table, index }: StepOf<'verifyUnique'>): void {
  let earlier = new Rows();
  for (const row of db.rows(table)) {
    if (isDuplicate(table, index, earlier, row)) throw new SqlError('uniqueViolation');
    earlier = earlier.plus(row);
  }
}

function load(run: Execution, step: Load, depth: number): Answer {
  if (step.freeze && !mayFreeze(run.db.storage(step.table), depth))
    throw new SqlError('notInPrerequisiteState');
  const { count, errors } = runLoad(run, step);
  const [first, ...later] = errors;
  if (first === undefined)
    return { outcome: step.statement === 'refresh' ? DONE : { kind: 'count', count } };
  return {
    ...failure(first),
    errors,
    rivals: later.map(({ sqlstate }) => ({ sqlstate, freedom: 'which error wins' })),
  };
}

function deleteRows(run: Execution, { table, where }: StepOf<'delete'>): Answer {
  const from = { kind: 'table', table } as const;
  const filter = { from, aggregates: [], outputs: [], orderBy: [], ...(where && { where }) };
  run.notes.suspect(queryHazard(run, filter, scan(run, from)));
  let count = 0;
  for (const leaf of leavesOf(run.db.catalog, table)) {
    const [kept, deleted]: [Row[], Row[]] = [[], []];
    for (const row of run.db.rows(leaf))
      (holds(run, where, asScanned(table, leaf, row)) ? deleted : kept).push(row);
    run.db.setRows(leaf, kept, deleted);
    count += deleted.length;
  }
  return { outcome: { kind: 'count', count } };
}

function select(run: Execution, query: Query): Answer {
  const groups = queryRows(run, query);
  const rows = groups
    .flat()
    .map((row) => query.outputs.map(({ type }, at) => printValue(type, row[at]!)));
  // Without ORDER BY, SQL promises no order even for a series.
  const ties = query.orderBy.length > 0 ? groups.map((group) => group.length) : [rows.length];
  return { outcome: { kind: 'rows', rows }, ties };
}
