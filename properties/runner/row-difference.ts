import type { TextRow } from '../../traces/language/outcome.js';

export interface RowDifference {
  readonly missing: readonly TextRow[];
  readonly extra: readonly TextRow[];
}

/** Explains a divergence. Whether there is one is for the model to judge. */
export function rowDifference(
  expected: readonly TextRow[],
  observed: readonly TextRow[],
): RowDifference {
  return { missing: subtract(expected, observed), extra: subtract(observed, expected) };
}

function subtract(rows: readonly TextRow[], others: readonly TextRow[]): TextRow[] {
  const unmatched = new Map<string, number>();
  for (const row of others) {
    const key = JSON.stringify(row);
    unmatched.set(key, (unmatched.get(key) ?? 0) + 1);
  }
  return rows.filter((row) => {
    const key = JSON.stringify(row);
    const copies = unmatched.get(key) ?? 0;
    unmatched.set(key, copies - 1);
    return copies <= 0;
  });
}
