/**
 * Freedom: which error wins.
 *
 * A batching engine finds some errors only when it flushes, and by then it may have read on and met
 * another. So such an error may lose to one that a later row really has. Success is never allowed,
 * and neither is an error from beyond the first row that fails at once.
 */
import { SqlError } from '../../traces/errors.js';

/** An error that is found only when the row is stored. */
export class LateError extends SqlError {}

/** Given each failing row's error in input order, those that the load may report. */
export function errorsThatMayWin(errors: Iterable<SqlError>): SqlError[] {
  const possible: SqlError[] = [];
  for (const error of errors) {
    possible.push(error);
    if (!(error instanceof LateError)) break;
  }
  return possible;
}
