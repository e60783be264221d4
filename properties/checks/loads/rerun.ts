/**
 * Checks of how the engine loads, which no query shows. They need the WAL flushed after each statement
 * and often other settings, and either would change what a crash leaves. So they get runs of their own,
 * on the engine alone, once the trace itself has passed.
 */
import { AssertionError } from 'node:assert';
import { inspect } from 'node:util';
import { SimulatedDisk } from '../../../impl/disk/simulated-disk.js';
import { Engine, isRefusal } from '../../../impl/engine.js';
import { type EngineEvent, listenToEvents, note } from '../../../impl/events.js';
import type { LoadReport } from '../../../impl/load/report.js';
import type { Schema } from '../../../impl/schema.js';
import type { PageMarks } from '../../../impl/storage/api.js';
import { type WalRecord, readWal } from '../../../impl/wal/reader.js';
import { Segments } from '../../../impl/wal/segments.js';
import { LOAD_RULES } from '../../../model/rules/load.js';
import { bind } from '../../../traces/binder/bind.js';
import type { Load, Plan } from '../../../traces/binder/plan.js';
import type { Statement } from '../../../traces/language/operation.js';
import type { Outcome } from '../../../traces/language/outcome.js';
import { DEFAULT_SETTINGS, type Settings } from '../../../traces/language/settings.js';
import type { Check, StorageFault } from '../../core/check.js';
import { isLoad } from '../../core/load.js';
import { type Change, changeOf } from './records.js';

export type FullSettings = Settings & Required<Pick<Settings, keyof typeof DEFAULT_SETTINGS>>;

/** All that one statement leaves to be seen. */
export interface Observation {
  readonly settings: FullSettings;
  /** As it stands at the end of the run. */
  readonly disk: () => SimulatedDisk;
  /** Whether this is the first statement since the engine was opened. */
  readonly isFirst: boolean;
  readonly outcome: Outcome;
  /** Set for a load or a VACUUM that the binder accepts. */
  readonly plan: Plan | undefined;
  readonly load: Load | undefined;
  /** The statement's own load, if it began, and those in the bodies of its triggers. */
  readonly report: LoadReport | undefined;
  readonly nested: readonly LoadReport[];
  readonly events: readonly EngineEvent[];
  readonly records: readonly WalRecord[];
  /** What each of the records does to a heap, if anything. */
  readonly changes: readonly (Change | undefined)[];
  readonly before: { readonly committed: Schema; readonly current: Schema };
  readonly after: { readonly committed: Schema; readonly current: Schema };
  /**
   * By leaf, the marks of its committed pages: of all after a restart and at the end, and after a
   * change of the committed schema, of those that have got new files or records since they were read.
   */
  readonly marks: ReadonlyMap<string, PageMarks[]>;
}

/** What a target has been asked to do since its reset. */
export interface History {
  readonly settings: Settings;
  readonly statements: readonly (Statement | 'restart')[];
}

/** Runs the trace again, with every record in the WAL unless these settings say otherwise. */
export type Rerun = (overrides?: Settings) => readonly Observation[];

export interface LoadCheck extends Check<'rerun'> {
  /** Asserts the property, and returns how many things it has had to judge. */
  readonly run: (rerun: Rerun, settings: Settings) => number;
}

export function checkLoads(
  checks: readonly LoadCheck[],
  history: History,
): StorageFault | undefined {
  const rerun = rerunOf(history);
  for (const { name, run } of checks) {
    try {
      run(rerun, history.settings);
    } catch (error) {
      if (!(error instanceof AssertionError)) throw error;
      const [found, due] = [error.actual, error.expected].map(brief);
      const values = error.operator === '==' ? '' : `: ${found} instead of ${due}`;
      const [rule] = error.message.split('\n');
      return { property: name, detail: `against the rule, ${rule}${values}` };
    }
  }
  return undefined;
}

function brief(value: unknown): string {
  return inspect(value, { breakLength: Infinity, compact: true, maxArrayLength: 12 });
}

/** Checks that ask for the same settings share a run. */
export function rerunOf({ settings, statements }: History): Rerun {
  const runs = new Map<string, Observation[]>();
  const { 'bulkcheck.keep_wal_bytes': _, ...own } = settings;
  return (overrides) => {
    const chosen = { ...DEFAULT_SETTINGS, ...own, wal_level: 'replica', ...overrides } as const;
    const key = JSON.stringify(chosen);
    if (!runs.has(key)) runs.set(key, observe(statements, chosen));
    return runs.get(key)!;
  };
}

/** A crash is only a restart after its statement, so every record that is seen stays. */
function observe(statements: History['statements'], settings: FullSettings): Observation[] {
  const observations: Observation[] = [];
  const reports: LoadReport[] = [];
  const events: EngineEvent[] = [];
  const listener = note;
  listenToEvents((event) => events.push(event));
  let disk = new SimulatedDisk();
  const open = (): Engine => Engine.open(disk, settings, (report) => reports.push(report));
  let engine = open();
  let walEnd: number | undefined;
  let reached = 0;
  /** The files that records have named since marks were last read. */
  const written = new Set<number>();
  try {
    for (const [at, statement] of statements.entries()) {
      reached = at;
      if (statement === 'restart') {
        disk = disk.restart();
        engine = open();
        continue;
      }
      const before = engine.schemas();
      const flushWal = engine.watchWal();
      events.length = 0;
      const outcome = engine.execute(statement);
      flushWal();
      const segments = new Segments(disk, settings['bulkcheck.wal_segment_bytes']);
      const records = [...readWal(segments, walEnd ?? segments.origin)];
      walEnd = records.at(-1)?.end ?? walEnd;

      const isFirst = at === 0 || statements[at - 1] === 'restart';
      const after = engine.schemas();
      const plan = planOf(statement, before.current);
      for (const { blocks } of records) for (const { file } of blocks) written.add(file);
      const marked =
        isFirst || at === statements.length - 1
          ? [...after.committed.files.keys()]
          : changedLeaves(before.committed, after.committed, written);
      observations.push({
        settings,
        disk: () => disk,
        isFirst,
        outcome,
        plan,
        load: plan?.steps.find((step) => step.kind === 'load'),
        report: reports.pop(),
        nested: reports.splice(0),
        events: [...events],
        records,
        changes: records.map(changeOf),
        before,
        after,
        marks: new Map(marked.map((name) => [name, engine.pageMarks(name)])),
      });
    }
  } catch (error) {
    // A statement that a crash had cut off ends here, and what builds on that may leave the language.
    if (!isRefusal(error)) throw error;
    // The refused statement may have written pages, so the run is made again without it.
    return observe(statements.slice(0, reached), settings);
  } finally {
    listenToEvents(listener);
  }
  return observations;
}

/** It empties `written` if the schema has changed. */
function changedLeaves(before: Schema, after: Schema, written: Set<number>): string[] {
  if (before === after) return [];
  const { files } = after;
  const renewed = files.keysChangedSince(before.files).filter((name) => files.has(name));
  const all = written.size > 0 ? [...files.values()] : [];
  const loaded = all.filter(({ heap }) => written.has(heap)).map(({ name }) => name);
  written.clear();
  return [...renewed, ...loaded];
}

function planOf(statement: Statement, { catalog }: Schema): Plan | undefined {
  if (!isLoad(statement) && statement.kind !== 'refresh' && statement.kind !== 'vacuum') {
    return undefined;
  }
  try {
    return bind(catalog, statement, LOAD_RULES);
  } catch (error) {
    if (isRefusal(error)) return undefined;
    throw error;
  }
}

/** Whether the statement's own rows are to be born frozen. */
export function freezes({ load, settings }: Observation): boolean {
  if (load?.statement === 'refresh') return settings['bulkcheck.refresh_pages'] === 'frozen';
  return load?.freeze ?? false;
}
