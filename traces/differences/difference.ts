import type { Catalog } from '../binder/catalog.js';
import type { Condition, SqlError } from '../errors.js';
import type { Statement } from '../language/operation.js';

/** A statement, the catalog that it meets, and the errors that it may raise on 15. */
export interface Occasion {
  readonly statement: Statement;
  readonly catalog: Catalog;
  readonly errors: readonly SqlError[];
  /** Whether some transaction holds a snapshot that is older than the statement. */
  readonly hasSnapshots: boolean;
  /** Whether a table's present storage comes from ADD COLUMN. */
  readonly isRewritten: (table: string) => boolean;
}

export interface Difference {
  readonly what: string;
  /** The first and last major versions that differ. */
  readonly releases: readonly [number, number];
  readonly meets: (occasion: Occasion) => boolean;
}

export function raises({ errors }: Occasion, condition: Condition): boolean {
  return errors.some((error) => error.condition === condition);
}

export function copyDataMatches({ statement }: Occasion, csv: boolean, pattern: RegExp): boolean {
  if (statement.kind !== 'copy' || statement.data.kind === 'file') return false;
  return (
    csv === (statement.options.csv === true) &&
    pattern.test(statement.data.bytes.toString('latin1'))
  );
}
