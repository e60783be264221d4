/** Known bugs of generated columns. */
import type { ColumnDefinition } from '../../traces/language/definition.js';
import type { Expression } from '../../traces/language/expression.js';
import { newColumnsOf } from '../../traces/language/new-columns.js';
import type { TextRow } from '../../traces/language/outcome.js';
import { isString } from '../../traces/values/type.js';
import { rowDifference } from '../runner/row-difference.js';
import { definesGenerated, dropsColumn, hasOtherLayout, tableReadBy } from './evidence.js';
import type { KnownBug } from './known-bug.js';

export const GENERATED_COLUMN_BUGS: readonly KnownBug[] = [
  {
    name: 'transition-table-lacks-generated-values',
    affects: [{ from: '12.0' }],
    signature: /\/select\/wrong-rows$/,
    showsUnshrunk: true,
    matches: (failure) => {
      const { expected, observed } = failure.finding;
      if (expected.kind !== 'rows' || observed.kind !== 'rows') return false;
      const { missing, extra } = rowDifference(expected.rows, observed.rows);
      const isBlanked = (row: TextRow): boolean =>
        missing.some((whole) => row.every((value, at) => value === null || value === whole[at]));
      const logsTransition = failure.trace.operations.some(
        (create) =>
          create.kind === 'createFunction' &&
          create.body.kind === 'trigger' &&
          create.body.instructions.some(
            (each) => each.kind === 'insertSelect' && each.table === tableReadBy(failure),
          ),
      );
      const hasGenerated = failure.trace.operations.some(definesGenerated);
      return (
        missing.length === extra.length &&
        extra.every(isBlanked) &&
        logsTransition &&
        hasGenerated &&
        hasOtherLayout(failure)
      );
    },
  },
  {
    name: 'generated-constant-lacks-collation',
    affects: [{ from: '12.3', before: '16.0' }, { from: '16.1' }],
    signature: /^outcome\/(create|alter)Table\/42P22-instead-of-/,
    showsUnshrunk: true,
    matches: ({ finding }) => definesGenerated(finding.operation),
  },
  {
    name: 'partition-generates-from-wrong-columns',
    affects: [{ from: '12.0', before: '13.2' }],
    signature: /./,
    matches: ({ trace: { operations } }) =>
      operations.some(definesGenerated) &&
      operations
        .slice(0, operations.findLastIndex(({ kind }) => kind === 'createPartition') + 1)
        .some(dropsColumn),
  },
  {
    name: 'generated-copy-is-corrupted',
    affects: [{ from: '12.0', before: '12.3' }],
    signature: /./,
    matches: ({ trace }) => trace.operations.flatMap(newColumnsOf).some(copiesByReference),
  },
];

/** Whether the value is another column's very bytes. A cast between string types may leave them so. */
function copiesByReference({ type, generated }: ColumnDefinition): boolean {
  const isCopy = (value: Expression): boolean =>
    value.kind === 'column' || (value.kind === 'cast' && isCopy(value.operand));
  return (
    (isString(type.name) || type.name === 'bytea') && generated !== undefined && isCopy(generated)
  );
}
