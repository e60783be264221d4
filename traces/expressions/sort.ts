import type { SortKey } from '../binder/plan.js';
import { type Row, compareDatums } from '../values/value.js';

/** Orders two rows of evaluated sort keys. */
export function compareSortKeys(orderBy: readonly SortKey[], a: Row, b: Row): number {
  for (let i = 0; i < orderBy.length; i++) {
    const { descending, nullsFirst } = orderBy[i]!;
    const left = a[i] ?? null;
    const right = b[i] ?? null;
    if (left === right) continue;
    if (left === null || right === null) return (left === null) === nullsFirst ? -1 : 1;
    return descending ? compareDatums(right, left) : compareDatums(left, right);
  }
  return 0;
}
