import { traceToSql } from '../../traces/sql/write.js';
import type { SavedFailure } from '../campaign/failure.js';
import { describeFinding } from './finding.js';
import { abbreviated, command, counted, oneLine } from './text.js';

const MAX_SQL_LINES = 40;
const MAX_LINE_LENGTH = 200;

export function describeFailure(failure: SavedFailure, targetName: string): string {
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
    `Saved as ${failure.jsonPath} and .sql. To replay it:`,
    `  ${command('replay', '--target', targetName, failure.sqlPath)}`,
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
  readonly operations: number;
  readonly trace: string;
  readonly sql: string;
}

export function failureJson({ finding, trace, jsonPath, sqlPath }: SavedFailure): FailureJson {
  return {
    signature: finding.signature,
    // No target has a list of known bugs.
    known: false,
    operations: trace.operations.length,
    trace: jsonPath,
    sql: sqlPath,
  };
}
