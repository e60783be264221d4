/**
 * The model follows PostgreSQL 15. These are the places where another release, on purpose, does
 * something else. The model has no answer for a statement that meets one on that release.
 */
import type { Catalog } from './binder/catalog.js';
import { CastError } from './binder/coerce.js';
import type { Condition, SqlError } from './errors.js';
import type { Statement } from './language/operation.js';
import { expressionsOf } from './language/select.js';
import { IntegerSyntaxError } from './values/integer.js';
import { isInteger } from './values/type.js';

export const MODEL_RELEASE = 15;

/** A statement, the catalog that it meets, and the errors that it may raise on 15. */
export interface Occasion {
  readonly statement: Statement;
  readonly catalog: Catalog;
  readonly errors: readonly SqlError[];
  /** Whether some transaction holds a snapshot that is older than the statement. */
  readonly hasSnapshots: boolean;
}

interface Difference {
  readonly what: string;
  /** The first and last major versions that differ. */
  readonly releases: readonly [number, number];
  readonly meets: (occasion: Occasion) => boolean;
}

function raises({ errors }: Occasion, condition: Condition): boolean {
  return errors.some((error) => error.condition === condition);
}

function copyDataMatches({ statement }: Occasion, csv: boolean, pattern: RegExp): boolean {
  if (statement.kind !== 'copy' || statement.data.kind === 'file') return false;
  return (
    csv === (statement.options.csv === true) &&
    pattern.test(statement.data.bytes.toString('latin1'))
  );
}

const DIFFERENCES: readonly Difference[] = [
  {
    what: 'reads integers with a base or underscores, and meets junk before an overflow',
    releases: [16, Infinity],
    meets: ({ errors }) =>
      errors.some((error) => error instanceof IntegerSyntaxError && error.readsOtherwiseLater),
  },
  {
    what: 'gives 42809 for fillfactor on a partitioned table',
    releases: [16, Infinity],
    meets: (occasion) =>
      /Table|Partition/.test(occasion.statement.kind) && raises(occasion, 'invalidParameter'),
  },
  {
    what: "runs a materialized view's functions without a search path",
    releases: [17, Infinity],
    meets: ({ statement }) =>
      statement.kind === 'createTableAs' &&
      statement.form === 'matview' &&
      expressionsOf(statement.query).some(({ kind }) => kind === 'userCall'),
  },
  {
    what: 'gives 22023 for a delimiter or quote inside the NULL string',
    releases: [17, Infinity],
    meets: (occasion) =>
      occasion.statement.kind === 'copy' &&
      occasion.statement.options.null !== undefined &&
      raises(occasion, 'featureNotSupported'),
  },
  {
    what: 'gives 42809 for ATTACH PARTITION to a plain table',
    releases: [18, Infinity],
    meets: ({ statement, catalog }) =>
      statement.kind === 'attachPartition' &&
      catalog.tables.has(statement.parent) &&
      !catalog.tables.get(statement.parent)!.partitionBy,
  },
  {
    what: 'casts between bytea and integers',
    releases: [18, Infinity],
    meets: ({ errors }) =>
      errors.some(
        (error) =>
          error instanceof CastError &&
          error.types.includes('bytea') &&
          error.types.some(isInteger),
      ),
  },
  {
    what: 'freezes the rows of a new materialized view',
    releases: [17, Infinity],
    meets: ({ statement, hasSnapshots }) =>
      hasSnapshots && statement.kind === 'createTableAs' && statement.form === 'matview',
  },
  {
    what: 'takes a lone \\. in CSV as data',
    releases: [18, Infinity],
    meets: (occasion) => copyDataMatches(occasion, true, /(^|[\r\n])\\\.[\r\n]/),
  },
  {
    what: 'refuses \\. after other text on a line',
    releases: [18, Infinity],
    meets: (occasion) => copyDataMatches(occasion, false, /([^\r\n\\]|\\.)(\\\\)*\\\.[\r\n]/s),
  },
];

export function differenceOn(release: number, occasion: Occasion): string | undefined {
  const found = DIFFERENCES.find(
    ({ releases: [first, last], meets }) => release >= first && release <= last && meets(occasion),
  );
  return found && `PostgreSQL ${release}, unlike ${MODEL_RELEASE}, ${found.what}`;
}
