import type { Table } from '../../traces/binder/catalog.js';
import { type Scalar, positionsRead } from '../../traces/expressions/scalar.js';
import type { HeapScan } from '../storage/api.js';
import type { Work } from '../work.js';
import { Filter } from './filter.js';
import { TableScan } from './scan.js';
import { forEachRow } from './source.js';
import { Statement } from './statement.js';

/** A stored tuple: the `index`th on the page that the scan of `leaf` stands at. */
export interface Match {
  readonly leaf: Table;
  readonly page: HeapScan;
  readonly index: number;
}

/**
 * Visits each tuple under `table` that passes `where`, leaf after leaf. `visit` may delete it: the
 * page is a copy, and the subqueries of `where` keep the snapshot that the scan started with.
 */
export function matchingTuples(
  work: Work,
  table: Table,
  where: Scalar | undefined,
  visit: (match: Match) => void,
): void {
  const statement = new Statement(work);
  const scan = new TableScan(
    table,
    positionsRead(where ? [where] : []),
    statement.pagesUnder(table),
  );
  forEachRow(where ? new Filter(scan, where, statement) : scan, () => visit(scan.current));
}
