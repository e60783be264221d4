/** What releases after 15 do otherwise. */
import { CastError } from '../binder/coerce.js';
import { expressionsOf } from '../language/select.js';
import { IntegerSyntaxError } from '../values/integer.js';
import { isInteger } from '../values/type.js';
import { type Difference, copyDataMatches, raises } from './difference.js';

export const LATER: readonly Difference[] = [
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
