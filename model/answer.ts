/** The model's answer to a statement, and which observed outcomes agree with it. */
import type { SqlError } from '../traces/errors.js';
import type { Outcome, TextRow } from '../traces/language/outcome.js';

export interface Answer {
  /** What one row at a time gives. */
  readonly outcome: Outcome;
  /** For rows: the length of each stretch within which any order is right. */
  readonly ties?: readonly number[];
  /** For an error: the SQLSTATEs that may win over it. */
  readonly rivals?: readonly string[];
  /** Why the statement has no one right answer, if it has none. */
  readonly hazard?: string | undefined;
}

export const FREEDOMS = ['which error wins'] as const;
export type Freedom = (typeof FREEDOMS)[number];

export type Verdict =
  { readonly agrees: true; readonly freedom?: Freedom } | { readonly agrees: false };

export function failure({ sqlstate }: SqlError): Answer {
  return { outcome: { kind: 'error', sqlstate } };
}

export function judge({ outcome, ties = [], rivals = [] }: Answer, observed: Outcome): Verdict {
  if (outcome.kind === 'rows' && observed.kind === 'rows') {
    return { agrees: sameRows(outcome.rows, observed.rows, ties) };
  }
  if (spell(outcome) === spell(observed)) return { agrees: true };
  if (observed.kind === 'error' && rivals.includes(observed.sqlstate)) {
    return { agrees: true, freedom: 'which error wins' };
  }
  return { agrees: false };
}

function spell(outcome: Outcome): string {
  if (outcome.kind === 'error') return `error ${outcome.sqlstate}`;
  return outcome.kind === 'count' ? `count ${outcome.count}` : outcome.kind;
}

function sameRows(
  expected: readonly TextRow[],
  observed: readonly TextRow[],
  ties: readonly number[],
): boolean {
  if (expected.length !== observed.length) return false;
  let end = 0;
  return ties.every((length) => {
    end += length;
    const [a, b] = [expected, observed].map((rows) =>
      rows
        .slice(end - length, end)
        .map((row) => JSON.stringify(row))
        .sort(),
    );
    return a!.every((row, at) => row === b![at]);
  });
}
