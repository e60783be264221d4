import { traceToSql } from '../../traces/sql/write.js';
import type { SavedFailure } from '../campaign/failure.js';
import { type Subject, flagsOf } from '../targets/subject.js';
import { describeFinding } from './finding.js';
import { abbreviated, command, counted, oneLine } from './text.js';

const MAX_SQL_LINES = 40;
const MAX_LINE_LENGTH = 200;

export function describeFailure(failure: SavedFailure, subject: Subject): string {
  const sql = traceToSql(failure.trace).trimEnd().split('\n');
  const shown = sql.slice(0, MAX_SQL_LINES).map(printable);
  if (sql.length > shown.length) shown.push(`… and ${counted(sql.length - shown.length, 'line')}`);
  return [
    `Shrunk to ${counted(failure.trace.operations.length, 'operation')}:`,
    '',
    ...shown.map((line) => `  ${line}`),
    '',
    ...describeFinding(failure.finding).map((line) => `  ${line}`),
    '',
    ...(failure.knownBug ? [`This is the known bug ${failure.knownBug.name}.`] : []),
    `Saved as ${failure.jsonPath} and .sql. To replay it:`,
    `  ${command('replay', ...flagsOf(subject), failure.sqlPath)}`,
    '',
  ].join('\n');
}

/** Tabs stay, since they are what separates the fields of COPY data. */
function printable(line: string): string {
  return abbreviated(line, MAX_LINE_LENGTH).split('\t').map(oneLine).join('\t');
}

export interface FailureJson {
  readonly signature: string;
  readonly known: boolean;
  /** The name of the known bug, if it is one. */
  readonly bug?: string;
  readonly operations: number;
  readonly trace: string;
  readonly sql: string;
}

export function failureJson(failure: SavedFailure): FailureJson {
  const { finding, trace, jsonPath, sqlPath, knownBug } = failure;
  return {
    signature: finding.signature,
    known: knownBug !== undefined,
    bug: knownBug?.name,
    operations: trace.operations.length,
    trace: jsonPath,
    sql: sqlPath,
  };
}
