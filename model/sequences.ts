import { SqlError } from '../traces/errors.js';
import { add } from '../traces/values/arithmetic.js';
import type { Int } from '../traces/values/value.js';

/** The object is the identity: a sequence that is dropped and made again is another one. */
export interface Sequence {
  readonly max: Int;
  readonly unlogged: boolean;
}

export interface Position {
  /** 0 before the first value. */
  readonly last: Int;
  /** Set while `last` is only the model's guess: the least that the target's may be. */
  readonly atLeast?: Int;
}

/** Where each sequence stands. No rollback takes this back. */
export type Positions = Map<Sequence, Position>;

export function nextValue(positions: Positions, sequence: Sequence): Int {
  const { last } = positions.get(sequence)!;
  if (last >= sequence.max) throw new SqlError('sequenceExhausted');
  positions.set(sequence, { last: add(last, 1) });
  return add(last, 1);
}
