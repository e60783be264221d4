/** DDL holds stored rows to the same rules as a load holds new ones. */
import { type Table, leavesOf } from '../../traces/binder/catalog.js';
import type { Work } from '../work.js';
import { RowConstraints } from './constraints.js';
import { PartitionBounds } from './routing/router.js';

/** Fails with 23514 if a row under this partition lies outside its bounds. */
export function verifyBounds(work: Work, partition: Table): void {
  for (const leaf of leavesOf(work.catalog, partition)) {
    verify(work, leaf, new PartitionBounds(work.catalog, leaf, work.toastOf(leaf)));
  }
}

/** Fails if a row of this leaf breaks NOT NULL or a CHECK. */
export function verifyRows(work: Work, leaf: Table): void {
  verify(work, leaf, new RowConstraints(leaf, work.toastOf(leaf)));
}

function verify(work: Work, leaf: Table, rule: PartitionBounds | RowConstraints): void {
  for (const page = work.scan(leaf, work.snapshot()); page.nextPage();) {
    for (let i = 0; i < page.count; i++) rule.check(page.bytes, page.offsets[i]!);
  }
}
