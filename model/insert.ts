import { type Table, isPlainView } from '../traces/binder/catalog.js';
import { generatedOf } from '../traces/binder/defaults.js';
import { evaluate } from '../traces/expressions/compile.js';
import type { Row } from '../traces/values/value.js';
import { checkConstraints, isDuplicate } from './constraints.js';
import type { Execution } from './execution.js';
import { fitOf } from './freedoms/row-too-big.js';
import { LateError } from './freedoms/which-error-wins.js';
import { sizeHazard } from './hazards.js';
import { checkBounds, route } from './routing.js';
import { SKIPPED, fireBeforeTriggers } from './triggers.js';

/**
 * What it means to insert one row. Every bulk path must be indistinguishable from a loop of this.
 * Returns whether the row counts as inserted.
 */
export function insertRow(run: Execution, target: Table, input: Row, freeze: boolean): boolean {
  const { leaf, row: routed } = route(run.db.catalog, target, input);
  const row = fireBeforeTriggers(run, leaf, routed);
  if (row === SKIPPED) return false;
  // A view's INSTEAD OF triggers have done all there is to do.
  if (isPlainView(leaf)) return true;
  const complete = withGeneratedColumns(leaf, row);
  checkConstraints(leaf, complete);
  checkBounds(run.db.catalog, leaf, complete);
  checkSize(run, leaf, complete);
  if (leaf.indexes.some((index) => isDuplicate(leaf, index, run.db.storage(leaf).rows, complete))) {
    throw new LateError('uniqueViolation');
  }
  run.append(leaf, complete, freeze);
  return true;
}

function withGeneratedColumns(leaf: Table, row: Row): Row {
  return generatedOf(leaf).reduce(
    (done, { position, value }) => done.with(position, evaluate(value, row)),
    row,
  );
}

export function checkSize({ notes }: Execution, leaf: Table, row: Row): void {
  const fit = fitOf(leaf, row, false);
  notes.suspect(sizeHazard(leaf, row, fit));
  if (fit === 'compression decides') notes.compressionDecided = true;
  if (fit === 'too big') throw new LateError('programLimitExceeded');
}
