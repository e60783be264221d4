/** Known bugs of crash recovery. */
import type { Operation } from '../../traces/language/operation.js';
import { messageOf } from './evidence.js';
import type { KnownBug } from './known-bug.js';

const VALUES_LOGGED_AHEAD = 32;

export const RECOVERY_BUGS: readonly KnownBug[] = [
  {
    name: 'aborted-unlogged-storage-stops-recovery',
    affects: [{ from: '10.0' }],
    signature: /^recovery\/crash\/exception/,
    showsUnshrunk: true,
    matches: (failure) =>
      /could not create file "base[\d/]+": File exists/.test(messageOf(failure)) &&
      failure.trace.operations.some((operation) => 'unlogged' in operation),
  },
  {
    name: 'consistency-check-stops-recovery',
    // Data checksums hide it, and from 18 initdb turns them on.
    affects: [{ from: '10.0', before: '18.0' }],
    signature: /^recovery\/crash\/exception/,
    showsUnshrunk: true,
    // Only the consistency check raises this message, wherever it was switched on.
    matches: (failure) =>
      failure.trace.operations
        .slice(0, failure.finding.index)
        .some(({ kind }) => kind === 'vacuum') &&
      /pd_lower 0 pd_upper 0 pd_special 0\s+CONTEXT:.*Heap2\/VISIBLE/.test(messageOf(failure)),
  },
  {
    name: 'skipped-wal-loses-rows',
    affects: [{ from: '10.0', before: '13.0' }],
    signature: /^(recovery|physical)\//,
    showsUnshrunk: true,
    matches: ({ trace: { settings, operations }, finding: { index } }) =>
      settings.wal_level === 'minimal' &&
      operations[index]?.kind === 'crash' &&
      loadsInTransaction(operations.slice(0, index)),
  },
  {
    name: 'skipped-wal-repeats-serial',
    affects: [{ from: '13.0' }],
    signature: /^recovery\/readSequence\/wrong-rows$/,
    showsUnshrunk: true,
    matches: ({ trace, finding: { expected, observed } }) => {
      const [least, found] = [expected, observed].map((outcome) =>
        outcome.kind === 'rows' ? Number(outcome.rows[0]?.[0] ?? NaN) : NaN,
      );
      // A sequence that was never used reads NULL, and losing even its first value is another bug.
      return trace.settings.wal_level === 'minimal' && least! - found! <= VALUES_LOGGED_AHEAD;
    },
  },
];

/** Such a load may skip the WAL, while the rest of its transaction writes records for the same pages. */
function loadsInTransaction(operations: readonly Operation[]): boolean {
  let isOpen = false;
  return operations.some(({ kind }) => {
    if (kind === 'begin' || kind === 'crash') isOpen = kind === 'begin';
    return isOpen && ['copy', 'createTableAs', 'refresh', 'alterTable'].includes(kind);
  });
}
