/**
 * The thresholds, caches and buffers of PostgreSQL's load code that a trace comes to. A server does
 * not tell, so they are worked out from the trace, as the newest releases would meet them.
 */
import { Unsupported } from '../../../traces/errors.js';
import type { Trace } from '../../../traces/language/trace.js';
import type { RememberingModel } from '../../core/remembering-model.js';
import { BATCHES, batchSituations } from './batches.js';
import { INPUT, inputSituations } from './input.js';
import { type SeenStatement, rowsByLeaf, statementsOf } from './loads.js';
import { PAGES, pageSituations } from './pages.js';
import { ROUTING, routingSituations } from './routing.js';
import { SNAPSHOTS, Snapshots } from './snapshots.js';

export const BOUNDARIES: readonly string[] = [
  ...Object.values(BATCHES),
  ...INPUT,
  ...Object.values(ROUTING),
  ...Object.values(PAGES),
  ...SNAPSHOTS,
];

/** Each is named once for each statement that comes to it. `model` has an empty database. */
export function boundariesOf({ operations, settings }: Trace, model: RememberingModel): string[] {
  const reached: string[] = [];
  const snapshots = new Snapshots();
  const loaded = new Set<string>();

  function* ofLoad({ seen, before }: SeenStatement): Generator<string> {
    if (seen === undefined) return;
    yield* [...batchSituations(seen), ...inputSituations(seen), ...routingSituations(seen)];
    for (const { leaf, rows } of rowsByLeaf(seen.rows)) {
      const isEmpty = !loaded.has(leaf.name);
      loaded.add(leaf.name);
      if (leaf.foreign || seen.outcome.kind === 'error') continue;
      const isNew = !before.durable.catalog.tables.has(leaf.name);
      const skipsWal = isNew && settings.wal_level === 'minimal' && !leaf.unlogged && !leaf.temp;
      yield* pageSituations(leaf, rows, {
        isEmpty,
        syncedFrom: skipsWal ? settings.wal_skip_threshold : undefined,
      });
    }
  }

  try {
    for (const each of statementsOf(operations, model.fork()))
      reached.push(...new Set([...ofLoad(each), ...snapshots.follow(each)]));
  } catch (error) {
    // The runner says so too, unless the target's own answers have led the model another way.
    if (!(error instanceof Unsupported)) throw error;
  }
  return reached;
}
