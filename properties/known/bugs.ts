/** docs/results.md gives the evidence for each. */
import type { TextRow } from '../../traces/language/outcome.js';
import { rowDifference } from '../runner/row-difference.js';
import { catalogAt, definesGenerated, hasOtherLayout, messageOf, tableReadBy } from './evidence.js';
import type { KnownBug } from './known-bug.js';

export const KNOWN_BUGS: readonly KnownBug[] = [
  {
    name: 'copy-counts-skipped-view-rows',
    affects: [{ from: '10.0' }],
    signature: /^outcome\/copy\/count-too-high$/,
    showsUnshrunk: true,
    matches: (failure) => {
      const { operation } = failure.finding;
      const table =
        operation?.kind === 'copy' ? catalogAt(failure).tables.get(operation.table) : undefined;
      return table?.triggers.some(({ timing }) => timing === 'insteadOf') === true;
    },
  },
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
    name: 'attach-leaves-claimed-rows-in-default',
    affects: [{ from: '11.0' }],
    signature: /^outcome\/attachPartition\/done-instead-of-23514$/,
    showsUnshrunk: true,
    matches: (failure) => {
      const { operation } = failure.finding;
      if (operation?.kind !== 'attachPartition' || operation.bound.kind !== 'list') return false;
      const { values } = operation.bound;
      const { tables } = catalogAt(failure);
      const hasDefault = tables
        .get(operation.parent)!
        .partitions.some((name) => tables.get(name)!.partitionOf!.bound.kind === 'default');
      return hasDefault && values.length > 1 && values.some(({ kind }) => kind === 'null');
    },
  },
  {
    name: 'aborted-unlogged-storage-stops-recovery',
    affects: [{ from: '10.0', before: '17.0' }],
    signature: /^recovery\/crash\/exception/,
    showsUnshrunk: true,
    matches: (failure) =>
      /could not create file "base[\d/]+": File exists/.test(messageOf(failure)) &&
      failure.trace.operations.some((operation) => 'unlogged' in operation),
  },
];
