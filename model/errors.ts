/** The errors that work could raise, where its order is not known. */
import { SqlError } from '../traces/errors.js';

/** Tries every item, and returns the SQL errors. */
export function errorsOf<T>(items: Iterable<T>, attempt: (item: T) => unknown): SqlError[] {
  const errors: SqlError[] = [];
  for (const item of items) {
    try {
      attempt(item);
    } catch (error) {
      errors.push(SqlError.from(error));
    }
  }
  return errors;
}

/** Whether the SQLSTATEs differ, so that it matters which error comes first. */
export function mixed(errors: readonly SqlError[]): boolean {
  return errors.some(({ sqlstate }) => sqlstate !== errors[0]!.sqlstate);
}
