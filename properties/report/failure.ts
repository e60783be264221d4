import { traceToSql } from '../../traces/sql/write.js';
import type { SavedFailure } from '../campaign/failure.js';
import { ingredientsOf } from '../campaign/ingredients.js';
import type { Rerun } from '../campaign/rerun.js';
import { type Subject, flagsOf } from '../targets/subject.js';
import { describeAssessment } from './assessment.js';
import { describeFinding } from './finding.js';
import { abbreviated, command, counted, oneLine } from './text.js';

const MAX_SQL_LINES = 40;
const MAX_LINE_LENGTH = 200;

export function describeFailure(failure: SavedFailure, subject: Subject): string {
  const commandTo = (name: string): string => command(name, ...flagsOf(subject), failure.sqlPath);
  return describeWithAdvice(failure, { shrink: commandTo('shrink'), replay: commandTo('replay') });
}

/** The advice says how to go on shrinking the failure, and how to replay it. */
export function describeWithAdvice(
  failure: SavedFailure,
  { shrink, replay }: { readonly shrink: string; readonly replay: string },
): string {
  const sql = traceToSql(failure.trace).trimEnd().split('\n');
  const shown = sql.slice(0, MAX_SQL_LINES).map(printable);
  if (sql.length > shown.length) shown.push(`… and ${counted(sql.length - shown.length, 'line')}`);
  return [
    `Shrunk to ${counted(failure.trace.operations.length, 'operation')}:`,
    '',
    ...shown.map((line) => `  ${line}`),
    '',
    ...[...describeFinding(failure.finding), ...describeAssessment(failure)].map(
      (line) => `  ${line}`,
    ),
    '',
    ...(failure.cutShort ? ['Shrinking was cut short. To go on with it:', `  ${shrink}`] : []),
    `Saved as ${failure.jsonPath} and .sql. To replay it:`,
    `  ${replay}`,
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
  readonly ingredients: readonly string[];
  /** Whether shrinking ran out of time, or was interrupted. */
  readonly cutShort: boolean;
  /** Whether it failed again on a fresh target. */
  readonly reproduces?: boolean;
  readonly baseline?: Rerun['result'];
  /** These four are set only in a campaign. */
  readonly sightings?: number;
  readonly presumedSightings?: number;
  readonly firstIndex?: number;
  readonly firstSeconds?: number;
  readonly trace: string;
  readonly sql: string;
}

export function failureJson(failure: SavedFailure): FailureJson {
  const { finding, trace, jsonPath, sqlPath, knownBug, sightings } = failure;
  return {
    signature: finding.signature,
    known: knownBug !== undefined,
    bug: knownBug?.name,
    operations: trace.operations.length,
    ingredients: ingredientsOf(trace),
    cutShort: failure.cutShort === true,
    reproduces: failure.reproduces,
    baseline: failure.baseline?.result,
    sightings: sightings?.count,
    presumedSightings: sightings?.presumed,
    firstIndex: sightings?.firstIndex,
    firstSeconds: sightings?.firstSeconds,
    trace: jsonPath,
    sql: sqlPath,
  };
}
