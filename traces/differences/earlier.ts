/** What releases before 15 do otherwise. The features that they lack whole are in generate/features.ts. */
import type { Table } from '../binder/catalog.js';
import type { Constraint } from '../language/definition.js';
import { newColumnsOf } from '../language/new-columns.js';
import { type Difference, type Occasion, copyDataMatches, raises } from './difference.js';

function tableOf({ statement, catalog }: Occasion): Table | undefined {
  return 'table' in statement ? catalog.tables.get(statement.table) : undefined;
}

function isPartitioned(occasion: Occasion): boolean {
  return 'partitionBy' in occasion.statement || tableOf(occasion)?.partitionBy !== undefined;
}

function newConstraints({ statement }: Occasion): readonly Constraint[] {
  if (statement.kind !== 'alterTable')
    return ('constraints' in statement && statement.constraints) || [];
  return statement.actions.flatMap((action) => {
    if (action.kind === 'addColumn') return action.constraints;
    return action.kind === 'addConstraint' ? action.constraint : [];
  });
}

function createsTrigger(occasion: Occasion, timing: 'before' | 'after'): boolean {
  const { statement } = occasion;
  return statement.kind === 'createTrigger' && statement.timing === timing;
}

export const EARLIER: readonly Difference[] = [
  {
    what: 'has no indexes on partitioned tables',
    releases: [10, 10],
    meets: (occasion) =>
      isPartitioned(occasion) &&
      (occasion.statement.kind === 'createIndex' ||
        newConstraints(occasion).some(({ kind }) => kind !== 'check')),
  },
  {
    what: 'has no AFTER ROW triggers on partitioned tables',
    releases: [10, 10],
    meets: (occasion) => createsTrigger(occasion, 'after') && isPartitioned(occasion),
  },
  {
    what: 'has no BEFORE ROW triggers on partitioned tables',
    releases: [10, 12],
    meets: (occasion) => createsTrigger(occasion, 'before') && isPartitioned(occasion),
  },
  {
    what: 'rewrites a table to add a column with a default, which hides it from older snapshots',
    releases: [10, 10],
    meets: (occasion) =>
      occasion.hasSnapshots &&
      occasion.statement.kind === 'alterTable' &&
      newColumnsOf(occasion.statement).some((column) => column.default),
  },
  {
    what: 'does not take the storage of a rewrite as new enough for FREEZE',
    releases: [10, 12],
    meets: ({ statement, isRewritten }) =>
      statement.kind === 'copy' &&
      statement.options.freeze === true &&
      isRewritten(statement.table),
  },
  {
    what: 'does not refuse FREEZE for a partitioned table as such',
    releases: [10, 10],
    meets: (occasion) =>
      occasion.statement.kind === 'copy' &&
      occasion.statement.options.freeze === true &&
      isPartitioned(occasion),
  },
  {
    what: "starts the query of CREATE TABLE AS before it looks whether the table's name is free",
    releases: [10, 13],
    meets: (occasion) =>
      occasion.statement.kind === 'createTableAs' && tableOf(occasion) !== undefined,
  },
  {
    what: 'gives 42601 for a value in a generated column',
    releases: [12, 13],
    meets: (occasion) => raises(occasion, 'generatedAlways'),
  },
  {
    what: "finds a line's end before it checks the line's encoding",
    releases: [10, 13],
    meets: (occasion) =>
      raises(occasion, 'badEncoding') &&
      [true, false].some((csv) => copyDataMatches(occasion, csv, /\r|\\\./)),
  },
  {
    what: "logs an unlogged table's sequence",
    releases: [10, 14],
    meets: (occasion) =>
      ('unlogged' in occasion.statement || tableOf(occasion)?.unlogged === true) &&
      newColumnsOf(occasion.statement).some(({ serial }) => serial),
  },
  {
    what: 'has HEADER only for CSV',
    releases: [10, 14],
    meets: ({ statement }) =>
      statement.kind === 'copy' && statement.options.header === true && !statement.options.csv,
  },
  {
    what: 'may drop a generated column with the column that it reads, unasked',
    releases: [12, 14],
    meets: (occasion) =>
      occasion.statement.kind === 'alterTable' &&
      raises(occasion, 'dependentObjects') &&
      tableOf(occasion)!.columns.some(({ generated }) => generated),
  },
];
