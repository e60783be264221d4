/**
 * Generates traces.
 *
 *   workload stream ──fast-check──▶ sketch ──moves, against the oracle's state──▶ operations
 *   fault stream ──────────────────────────────────────────────────────────────▶ crashes
 */
import fc from 'fast-check';
import { TRACE_VERSION, type Trace } from '../language/trace.js';
import { addPlainCrash, addScheduledCrash } from './crashes.js';
import { Dice } from './dice.js';
import { Draft, type Oracle } from './draft.js';
import type { Profile } from './features.js';
import { recover } from './sessions.js';
import { type Sketch, sketches } from './sketch.js';
import { createTable } from './tables.js';

export type { Profile } from './features.js';

export interface TraceRequest {
  readonly seed: string;
  readonly index: number;
  readonly profile: Profile;
  readonly newOracle: (release?: number) => Oracle;
}

/** The trace at one index of a campaign. It depends on no other trace. */
export function generateTrace({ seed, index, profile, newOracle }: TraceRequest): Trace {
  const workload = new Dice(`${seed}/${index}/workload`);
  const faults = new Dice(`${seed}/${index}/faults`);
  const options = { seed: workload.int(0, 2 ** 31 - 1), numRuns: 1, unbiased: true };
  const sketch = fc.sample(sketches(profile), options)[0]!;
  return fillIn(sketch, faults, profile, newOracle(profile.release));
}

function fillIn(sketch: Sketch, faults: Dice, profile: Profile, oracle: Oracle): Trace {
  const { settings, features, moves } = sketch;
  const draft = new Draft(oracle, profile, settings, features);
  // A server takes as long to recover as to run dozens of traces.
  const crashShare = faults.pick(
    profile.limits === 'shrunken' ? [0.05, 0.1, 0.25] : [0, 0, 0, 0.05],
  );
  for (const { move, seed } of moves) {
    draft.dice = new Dice(String(seed));
    if (draft.status === 'failed' && draft.dice.chance(0.9)) recover(draft);
    if (draft.table() === undefined && draft.status !== 'failed') createTable(draft);
    move.play(draft);
    if (!faults.chance(crashShare)) continue;
    if (profile.faultSchedules) addScheduledCrash(draft, faults);
    else addPlainCrash(draft, faults);
  }
  return { version: TRACE_VERSION, settings, operations: draft.operations };
}
