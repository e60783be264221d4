/**
 * Known bugs of `wal_level=minimal` before release 13. A transaction writes without WAL to storage
 * that it has made, and a crash loses what it wrote. Which pages reach the file cannot be foreseen.
 */
import { LOAD_RULES } from '../../../model/rules/load.js';
import { bind } from '../../../traces/binder/bind.js';
import { hasStorage } from '../../../traces/binder/catalog.js';
import { crashDuring } from '../../../traces/language/operation.js';
import { rowDifference } from '../../core/finding.js';
import { unlessRefused } from '../../core/refusal.js';
import { SHORT_READ, leavesLoadedRowByRow } from './copy.js';
import {
  type Event,
  type Incident,
  type KnownBug,
  type ServerError,
  complainsOf,
  fixedSetting,
  hasMinimalWal,
  raises,
  traceWith,
  transactionsOf,
} from './known-bug.js';
import { leavesLoadedBy, leavesUnder, sourceOf, targetsOfTriggers } from './reach.js';
import { CHECKPOINT, replayed, stopsRecovery } from './recovery.js';

export const SKIPPED_WAL_BUGS: readonly KnownBug[] = [
  {
    name: 'skipped-wal-loses-rows',
    affects: [{ from: '10.0', before: '13.0' }],
    // Redo repeats the logged change, and so takes the page or the file back to that time.
    ...losing(({ followsLoggedChange }) => followsLoggedChange),
  },
  {
    name: 'unbatched-copy-is-not-synced',
    affects: [{ from: '12.0', before: '13.0' }],
    ...losing(({ isRowByRow }) => isRowByRow),
  },
];

interface SkippedWrite {
  readonly event: Event;
  readonly leaf: string;
  readonly followsLoggedChange: boolean;
  readonly isRowByRow: boolean;
  readonly isPrepared?: boolean;
}

function losing(isLost: (write: SkippedWrite) => boolean): Pick<KnownBug, 'predicts' | 'control'> {
  const lostIn = ({ events, subject }: Incident): SkippedWrite[] =>
    transactionsOf(events)
      .flatMap((each) => skippedWritesIn(each, subject.target.release))
      .filter(isLost);
  return {
    predicts: (incident) => hasMinimalWal(incident) && showsLossOf(lostIn(incident), incident),
    control(incident) {
      if (fixedSetting(incident, 'wal_level') === undefined) {
        const trace = traceWith(incident, ({ operation }) => [operation]);
        return { ...trace, settings: { ...trace.settings, wal_level: 'replica' } };
      }
      // A checkpoint writes the pages out, and redo then starts after it.
      const skipping = new Set(lostIn(incident).map(({ event }) => event));
      return traceWith(incident, (event) => {
        if (!skipping.has(event)) return [event.operation];
        const isStruck = crashDuring(incident.trace.operations, event.index) !== undefined;
        const mayFollow = !isStruck && event.after.status !== 'failed';
        return mayFollow ? [event.operation, CHECKPOINT] : [CHECKPOINT, event.operation];
      });
    },
  };
}

/** A statement that fails counts too, since redo repeats what it has done all the same. */
function skippedWritesIn(transaction: readonly Event[], release = Infinity): SkippedWrite[] {
  const [fresh, logged] = [new Set<string>(), new Set<string>()];
  const skipped: SkippedWrite[] = [];
  for (const event of transaction) {
    const { operation, before, after } = event;
    const { catalog } = before;
    for (const leaf of loggedBy(event)) logged.add(leaf);
    for (const leaf of newStorageOf(event)) {
      // Storage that is new already is cut short in place, which is logged. Its indexes are then built anew.
      if (operation.kind === 'truncate' && fresh.has(leaf)) {
        logged.add(leaf);
        skipped.push({ event, leaf, followsLoggedChange: true, isRowByRow: false });
      }
      fresh.add(leaf);
    }
    for (const name of after.catalog.tables.keys()) if (!catalog.tables.has(name)) fresh.add(name);

    if (operation.kind !== 'copy' || !fresh.has(operation.table)) continue;
    const table = catalog.tables.get(operation.table);
    // Before 11.2, COPY into a new partitioned table skips the WAL too, even for its old partitions.
    if (table === undefined || (!hasStorage(table) && release > 11)) continue;
    const isRowByRow = leavesLoadedRowByRow(catalog, operation).length > 0;
    for (const leaf of leavesUnder(catalog, table.name)) {
      skipped.push({ event, leaf, followsLoggedChange: logged.has(leaf), isRowByRow });
    }
  }
  const isPrepared = transaction.at(-1)?.operation.kind === 'prepareTransaction';
  return skipped.map((write) => ({ ...write, isPrepared }));
}

/** The leaves whose rows the operation may change with WAL. Only COPY into a plain table can do without. */
function loggedBy({ operation, before: { catalog } }: Event): string[] {
  if (operation.kind === 'delete') return leavesUnder(catalog, operation.table);
  const table = operation.kind === 'copy' ? catalog.tables.get(operation.table) : undefined;
  return table && hasStorage(table)
    ? leavesUnder(catalog, ...targetsOfTriggers(catalog, table.name))
    : leavesLoadedBy(catalog, operation);
}

function newStorageOf({ operation, before }: Event): string[] {
  if (operation.kind !== 'truncate' && operation.kind !== 'alterTable') return [];
  const plan = unlessRefused(() => bind(before.catalog, operation, LOAD_RULES));
  return (plan?.steps ?? []).flatMap((step) =>
    step.kind === 'newStorage' || step.kind === 'rewrite' ? step.table.name : [],
  );
}

/** Redo of a later record meets a page that lacks the skipped rows. */
const REDO_FAILS =
  /PANIC: (invalid max offset number|invalid lp|failed to add tuple|WAL contains references to invalid pages)|FATAL: inconsistent page found/;

/** A TOAST table has lost a value's chunks, or an index its pages. */
const READ_FAILS: readonly ServerError[] = [
  ...['XX000', 'XX001'].map((sqlstate) => ({
    sqlstate,
    message: /^(missing|unexpected) chunk number \d+ .*for toast value \d+ in pg_toast_\d+$/,
  })),
  SHORT_READ,
];

function showsLossOf(writes: readonly SkippedWrite[], incident: Incident): boolean {
  const { finding, events, model } = incident;
  const { operation, observed } = finding;
  const undoneBy = (crash: Event): string[] => {
    const redone = new Set(replayed(incident, crash));
    return writes.filter(({ event }) => redone.has(event)).map(({ leaf }) => leaf);
  };
  if (operation?.kind === 'crash') {
    return stopsRecovery(incident, REDO_FAILS) && undoneBy(events.at(-1)!).length > 0;
  }
  // A lost index page may lie unread until long after its crash.
  const damaged = events.filter((each) => each.operation.kind === 'crash').flatMap(undoneBy);
  if (!operation) return finding.property === 'physical' && complainsOf(incident, damaged);
  const source = sourceOf(model.catalog, operation);
  const read = source === undefined ? [] : leavesUnder(model.catalog, source);
  if (observed.kind === 'error') {
    const reached = [...read, ...leavesLoadedBy(model.catalog, operation)];
    return raises(incident, ...READ_FAILS) && reached.some((leaf) => damaged.includes(leaf));
  }
  if (operation.kind !== 'select') return false;
  // What a prepared transaction has lost shows only once it has committed.
  const lost =
    finding.property === 'recovery'
      ? undoneBy(events.at(-1)!)
      : damaged.filter((leaf) => writes.some((each) => each.isPrepared && each.leaf === leaf));
  // After a cut-off commit, the finding's own expectation may be that of another incident.
  const expected = model.fork().execute(operation).outcome;
  return (
    expected.kind === 'rows' &&
    observed.kind === 'rows' &&
    rowDifference(expected.rows, observed.rows).extra.length === 0 &&
    read.some((leaf) => lost.includes(leaf))
  );
}
