/** Draws crashes and their fault schedules. */
import type { Strike } from '../language/crash.js';
import { type OperationOf, type TraceStatement, isStatement } from '../language/operation.js';
import { type Dice, times } from './dice.js';
import type { Draft } from './draft.js';

/** A commit takes two calls, a checkpoint or a recovery about ten, and a load any number. */
const LAST_CALLS = [2, 2, 3, 6, 12, 30];
const LAST_RECOVERY_CALL = 9;

/** A power loss between statements, which every target can imitate. */
export function addPlainCrash(draft: Draft, faults: Dice): void {
  draft.crash({ kind: 'crash', ...powerLoss(faults) });
}

export function addScheduledCrash(draft: Draft, faults: Dice): void {
  const last = draft.operations.at(-1);
  const struck = last !== undefined && isStatement(last) && faults.chance(0.6) ? last : undefined;
  const crash: OperationOf<'crash'> = {
    kind: 'crash',
    ...(struck ? strike(faults, faults.pick(LAST_CALLS)) : death(faults, 0.15)),
    ...(faults.chance(0.25) && {
      inRecovery: times(faults.pick([1, 1, 2, 3]), () => strike(faults, LAST_RECOVERY_CALL)),
    }),
  };
  draft.crash(crash);
  // What a restart shows must outlive a power loss, even one that comes before the next sync.
  if (crash.restart && faults.chance(0.5)) addPlainCrash(draft, faults);
  // The draft takes a cut-off statement to have committed. A client that cannot know sends it again,
  // and then later statements find what they build on either way.
  if (struck && isBuiltOn(struck) && faults.chance(0.9)) draft.add(struck);
}

function isBuiltOn({ kind }: TraceStatement): boolean {
  return /^(create|attach|alter|drop)/.test(kind);
}

function strike(faults: Dice, lastCall: number): Strike {
  const atCall = faults.int(1, lastCall);
  if (faults.chance(0.6)) return { atCall, ...death(faults, 0.25) };
  return { atCall, fault: faults.pick(['error', 'error', 'full']), ...death(faults, 0.6) };
}

function death(faults: Dice, restartShare: number): Strike {
  return faults.chance(restartShare) ? { restart: true } : powerLoss(faults);
}

function powerLoss(faults: Dice): Strike {
  return faults.chance(0.6) ? { diskSeed: faults.int(0, 2 ** 32 - 1) } : {};
}
