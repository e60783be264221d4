import { isStatement } from '../../traces/language/operation.js';
import type { TextRow } from '../../traces/language/outcome.js';
import { statementToSql } from '../../traces/sql/write.js';
import type { Finding, Observed } from '../runner/finding.js';
import { rowDifference } from '../runner/row-difference.js';
import { abbreviated, counted, number, oneLine } from './text.js';

const MAX_ROWS_SHOWN = 5;
const MAX_LINE_LENGTH = 200;

/** Each line starts with a label of ours and holds no line break, whatever the trace contains. */
export function describeFinding(finding: Finding): string[] {
  const lines = [
    `failure:  ${finding.signature}`,
    `at:       ${moment(finding)}`,
    `expected: ${describe(finding.expected)}`,
    `observed: ${describe(finding.observed)}`,
    ...describeRows(finding),
  ];
  return lines.map((line) => oneLine(abbreviated(line, MAX_LINE_LENGTH)));
}

function moment({ property, index, operation }: Finding): string {
  if (operation === undefined) return 'the start, while emptying the database';
  const position = `operation ${index + 1}`;
  if (!isStatement(operation)) return `${position}, a ${operation.kind}`;
  const sql = statementToSql(operation).replace(/\n\s*/g, ' ');
  switch (property) {
    case 'outcome':
      return `${position}: ${sql}`;
    case 'recovery':
      return `after the crash at ${position}: ${sql}`;
    case 'final-state':
      return `after the last operation: ${sql}`;
  }
}

function describe(observed: Observed): string {
  switch (observed.kind) {
    case 'done':
      return 'success';
    case 'count':
      return `success, with a count of ${number(observed.count)}`;
    case 'rows':
      return counted(observed.rows.length, 'row');
    case 'error':
      return `ERROR ${observed.sqlstate}`;
    case 'exception':
      return observed.message;
  }
}

function describeRows({ expected, observed }: Finding): string[] {
  if (expected.kind !== 'rows' || observed.kind !== 'rows') return [];
  const { missing, extra } = rowDifference(expected.rows, observed.rows);
  if (missing.length + extra.length === 0) return listRows('in order: ', observed.rows);
  return [...listRows('missing:  ', missing), ...listRows('extra:    ', extra)];
}

function listRows(label: string, rows: readonly TextRow[]): string[] {
  const shown = rows.slice(0, MAX_ROWS_SHOWN).map((row) => label + JSON.stringify(row));
  const hidden = rows.length - shown.length;
  return hidden > 0 ? [...shown, `${label}and ${number(hidden)} more`] : shown;
}
