/**
 * Freedom: sequence position.
 *
 * A failed load may have drawn more or fewer values than one row at a time would, and recovery may
 * skip ahead or take back values that nothing committed. A value that a surviving row got is never
 * handed out again.
 */
import type { Outcome } from '../../traces/language/outcome.js';
import { type Int, canonicalInt } from '../../traces/values/value.js';
import type { Database } from '../database.js';
import type { Position, Positions } from '../sequences.js';

export function positionsAfterFailure(before: Positions, after: Positions): Positions {
  return new Map(
    [...before].map(([sequence, { last, atLeast = last }]) => [
      sequence,
      { last: after.get(sequence)!.last, atLeast },
    ]),
  );
}

export function positionsAfterCrash(positions: Positions, durable: Database): Positions {
  return new Map(
    [...durable.sequences.values()].map((sequence) => {
      const last = sequence.unlogged ? 0 : positions.get(sequence)!.last;
      return [sequence, { last, atLeast: durable.stored.get(sequence) ?? 0 }];
    }),
  );
}

export function spellPosition({ last }: Position): Outcome {
  return { kind: 'rows', rows: [[last === 0 ? null : String(last)]] };
}

export function spellLeastPosition({ last, atLeast = last }: Position): Outcome {
  return spellPosition({ last: atLeast });
}

/** The position that the target reports, if it is allowed. */
export function allowedPosition(
  { last, atLeast = last }: Position,
  observed: Outcome,
): Int | undefined {
  if (observed.kind !== 'rows' || observed.rows.length !== 1) return undefined;
  const text = observed.rows[0]![0] ?? '0';
  const position = /^\d+$/.test(text) ? canonicalInt(BigInt(text)) : -1;
  return position >= atLeast ? position : undefined;
}
