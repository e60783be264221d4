import type { Table } from '../../traces/binder/catalog.js';
import type { Scalar } from '../../traces/expressions/scalar.js';
import { matchingTuples } from '../query/matching.js';
import type { Work } from '../work.js';

/** Deletes each matching row with its keys and its TOAST chunks. Returns how many there were. */
export function deleteRows(work: Work, table: Table, where: Scalar | undefined): number {
  let count = 0;
  matchingTuples(work, table, where, ({ leaf, page, index }) => {
    const tuple = page.offsets[index]!;
    // An index that has yet to be built must still find the row.
    work.indexesOf(leaf)?.remove(page.bytes, tuple);
    work.delete(leaf, page.tupleId(index));
    work.toastOf(leaf).deleteChunks(page.bytes, tuple);
    count++;
  });
  return count;
}
