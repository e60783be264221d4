/**
 * When batching is allowed. A batch delays its rows, so the question is always whether anything that
 * runs during the load could tell that an earlier row has not arrived yet.
 *
 *   could tell                                   cannot
 *   a BEFORE or INSTEAD OF row trigger           an AFTER trigger, which waits for the last row
 *   a volatile default, WHERE or select list     a serial default, a CHECK, a generated column
 *                                                a subquery, which keeps its statement's snapshot
 *
 * A foreign table must also say that it takes batches.
 */
import type { Table } from '../../traces/binder/catalog.js';
import type { Load } from '../../traces/binder/plan.js';
import { type Scalar, partsOfAll, seesOwnRows } from '../../traces/expressions/scalar.js';
import type { DEFAULT_SETTINGS, Settings, Strategy } from '../../traces/language/settings.js';
import { triggersOf } from '../triggers/table-triggers.js';
import type { Work } from '../work.js';

/** The settings that tune the engine, with their defaults filled in. */
export type Tuning = Required<Pick<Settings, keyof typeof DEFAULT_SETTINGS>>;

export type Reason =
  | ('insteadOfTrigger' | 'beforeTrigger' | 'transitionTable')
  | ('volatileDefault' | 'volatileWhere' | 'volatileSelectList')
  | ('foreignWithoutBatches' | 'foreignAfterTrigger')
  | ('insertValues' | 'singleStrategy')
  /** Not planned: the adaptive strategy finds this out as it goes. */
  | 'shortRuns';

export interface LoadPlan {
  /** Under `conditional`, each leaf batches unless `reasonInLeaf` has an objection. */
  readonly method: 'single' | 'multi' | 'conditional';
  /** Why the method is `single`, if it is. */
  readonly reason: Reason | undefined;
  /** The strategy that runs, which is `single` whenever the method is. */
  readonly strategy: Strategy;
}

export function planLoad(work: Work, load: Load, strategy: Strategy): LoadPlan {
  const reason =
    reasonInTarget(load.table) ??
    reasonInLeaf(work, load.table) ??
    reasonInExpressions(load) ??
    (load.source.kind === 'values' ? 'insertValues' : undefined) ??
    (strategy === 'single' ? 'singleStrategy' : undefined);
  if (reason !== undefined) return { method: 'single', reason, strategy: 'single' };
  return { method: load.table.partitionBy ? 'conditional' : 'multi', reason, strategy };
}

/** Why a leaf takes its rows one at a time, whatever the load. */
export function reasonInLeaf(work: Work, leaf: Table): Reason | undefined {
  const { before, after } = triggersOf(leaf);
  if (before.length > 0) return 'beforeTrigger';
  if (leaf.foreign === undefined) return undefined;
  if (work.foreignTable(leaf).batches === undefined) return 'foreignWithoutBatches';
  // The trigger is owed each row as the other side has stored it, which a batch does not report.
  return after.length > 0 ? 'foreignAfterTrigger' : undefined;
}

function reasonInTarget(target: Table): Reason | undefined {
  const { insteadOf, before, hasTransitionTable } = triggersOf(target);
  if (insteadOf.length > 0) return 'insteadOfTrigger';
  if (before.length > 0) return 'beforeTrigger';
  // Batches reorder rows across leaves, and a transition table holds them in input order.
  return hasTransitionTable && target.partitionBy ? 'transitionTable' : undefined;
}

function reasonInExpressions(load: Load): Reason | undefined {
  const { source, columns, where } = load;
  const query = source.kind === 'query' ? source.query : undefined;
  if ([...columns, ...markerDefaults(load)].some(seesOwnRows)) return 'volatileDefault';
  if ([where, query?.where].some((test) => test && seesOwnRows(test))) return 'volatileWhere';
  if (query?.aggregates.some(({ argument }) => seesOwnRows(argument))) return 'volatileSelectList';
  const volatileAt = query?.outputs.findIndex(seesOwnRows) ?? -1;
  if (volatileAt < 0) return undefined;
  // The binder moves the defaults of a simple INSERT SELECT into its select list.
  const isDefault = source.kind === 'query' && source.defaults?.includes(volatileAt);
  return isDefault ? 'volatileDefault' : 'volatileSelectList';
}

/**
 * Whether later rows may be made before an earlier one has been inserted. Making a row can look at
 * the database through a volatile count, and change it through `nextval`. The second shows only if
 * the load fails, which a batch is free to do late, or if a trigger draws values in between.
 */
export function mayReadAhead(load: Load, plan: LoadPlan, firesEarly: () => boolean): boolean {
  const scalars = rowScalars(load);
  if (scalars.some(seesOwnRows)) return false;
  const draws = partsOfAll(scalars).some(({ kind }) => kind === 'nextval');
  return !draws || (plan.method !== 'single' && !firesEarly());
}

/** What COPY's DEFAULT marker may stand for. Whether any line has one is not known in advance. */
function markerDefaults({ source }: Load): Scalar[] {
  return source.kind === 'copy' ? source.fields.flatMap((field) => field.default ?? []) : [];
}

/** All that is evaluated to make one row after another. */
export function rowScalars(load: Load): Scalar[] {
  const { source, columns, where } = load;
  const own = where ? [...columns, where] : [...columns];
  if (source.kind === 'copy') return own.concat(markerDefaults(load));
  if (source.kind === 'values') return own.concat(source.rows.flat());
  return own.concat(source.query.outputs, source.query.where ?? []);
}
