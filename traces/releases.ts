/**
 * The model follows PostgreSQL 15. These are the places where another release, on purpose, does
 * something else. A statement that meets one has no right answer on that release.
 */
import type { Catalog } from './binder/catalog.js';
import type { Statement } from './language/operation.js';
import type { Outcome } from './language/outcome.js';
import { expressionsOf } from './language/select.js';

/** A statement, the catalog that it meets, and what it gives on 15. */
export interface Occasion {
  readonly statement: Statement;
  readonly catalog: Catalog;
  readonly outcome: Outcome;
}

interface Difference {
  readonly what: string;
  /** The first and last major versions that differ. */
  readonly releases: readonly [number, number];
  readonly meets: (occasion: Occasion) => boolean;
}

function fails({ outcome }: Occasion, sqlstate: string): boolean {
  return outcome.kind === 'error' && outcome.sqlstate === sqlstate;
}

const DIFFERENCES: readonly Difference[] = [
  {
    what: 'a function in a materialized view cannot find its table by a bare name',
    releases: [17, Infinity],
    meets: ({ statement }) =>
      statement.kind === 'createTableAs' &&
      statement.form === 'matview' &&
      expressionsOf(statement.query).some(({ kind }) => kind === 'userCall'),
  },
  {
    what: 'a lone \\. in a CSV file is data',
    releases: [18, Infinity],
    meets: ({ statement }) =>
      statement.kind === 'copy' &&
      statement.data.kind === 'inline' &&
      /(^|[\r\n])\\\./.test(statement.data.bytes.toString('latin1')),
  },
  {
    what: 'fillfactor on a partitioned table is 42809',
    releases: [16, Infinity],
    meets: (occasion) => occasion.statement.kind !== 'copy' && fails(occasion, '22023'),
  },
];

export function differenceOn(release: number, occasion: Occasion): string | undefined {
  const applies = ({ releases: [first, last], meets }: Difference): boolean =>
    release >= first && release <= last && meets(occasion);
  return DIFFERENCES.find(applies)?.what;
}
