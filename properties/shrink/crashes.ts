/**
 * What survives a crash depends on every write before it, the more so with a disk seed. So a crash
 * failure can vanish when an unrelated operation goes, and these edits get past that.
 */
import type { Operation } from '../../traces/language/operation.js';
import { shorter } from './lists.js';
import { withoutPartitioning } from './partitions.js';

const FRESH_SEEDS = [0, 1, 2, 3, 4, 5, 6, 7];

function isSeeded(operation: Operation): boolean {
  return operation.kind === 'crash' && operation.diskSeed !== undefined;
}

/** A CHECKPOINT keeps on purpose what the seed keeps by luck, and does so on any target. */
export function* withCheckpointForSeed(operations: readonly Operation[]): Generator<Operation[]> {
  for (const [position, operation] of operations.entries()) {
    if (!isSeeded(operation)) continue;
    const unseeded = operations.with(position, { kind: 'crash' });
    for (let before = 1; before < position; before++) {
      yield unseeded.toSpliced(before, 0, { kind: 'checkpoint' });
    }
  }
}

/** Gives each shorter trace several more draws of luck. */
export function* shorterWithFreshSeeds(operations: readonly Operation[]): Generator<Operation[]> {
  for (const fewer of [...withoutPartitioning(operations), ...shorter(operations)]) {
    if (!fewer.some(isSeeded)) continue;
    for (const diskSeed of FRESH_SEEDS) {
      yield fewer.map((each) => (isSeeded(each) ? { kind: 'crash', diskSeed } : each));
    }
  }
}

/** Operations that only force writes out, as by filling the buffer pool, have a shorter stand-in. */
export function* withCheckpointInstead(operations: readonly Operation[]): Generator<Operation[]> {
  const lastCrash = operations.findLastIndex(({ kind }) => kind === 'crash');
  for (let position = 1; position < lastCrash; position++) {
    yield operations.with(position, { kind: 'checkpoint' });
  }
}
