import { type Table, leavesOf } from '../../traces/binder/catalog.js';
import type { Environment, RowCount } from '../../traces/expressions/scalar.js';
import type { Int, Row, Value } from '../../traces/values/value.js';
import type { HeapScan, Snapshot } from '../storage/api.js';
import type { Work } from '../work.js';
import { openQuery } from './query.js';
import type { LeafPages } from './scan.js';
import { forEachDecoded } from './source.js';

/** What the statements of a trigger's body can read beside the tables. */
export interface TriggerRows {
  readonly newRow: Row;
  readonly transitionRows: readonly Row[];
}

const OUTSIDE_TRIGGERS: TriggerRows = { newRow: [], transitionRows: [] };

/** The database as one statement reads it: without what it, or a trigger that it fires, writes. */
export class Statement implements Environment {
  readonly newRow: Row;
  readonly transitionRows: readonly Row[];
  private readonly snapshot: Snapshot;
  private subqueryCounts: Map<RowCount, Value> | undefined = undefined;

  constructor(
    readonly work: Work,
    { newRow, transitionRows }: TriggerRows = OUTSIDE_TRIGGERS,
  ) {
    this.newRow = newRow;
    this.transitionRows = transitionRows;
    this.snapshot = work.snapshot();
  }

  scan(leaf: Table): HeapScan {
    return this.work.scan(leaf, this.snapshot);
  }

  pagesOf(leaf: Table): LeafPages<HeapScan> {
    return { leaf, scan: this.scan(leaf), toast: this.work.toastOf(leaf) };
  }

  /** Each leaf is opened when its turn comes. */
  *pagesUnder(table: Table): Generator<LeafPages<HeapScan>> {
    for (const leaf of leavesOf(this.work.catalog, table)) yield this.pagesOf(leaf);
  }

  nextval(sequence: string): Int {
    return this.work.nextval(sequence);
  }

  countRows(count: RowCount): Value {
    // Each call of a volatile function is a statement of its own.
    if (count.volatile) return new Statement(this.work).answer(count);
    const known = (this.subqueryCounts ??= new Map<RowCount, Value>());
    if (!known.has(count)) known.set(count, this.answer(count));
    return known.get(count)!;
  }

  private answer({ query }: RowCount): Value {
    let result: Value = null;
    forEachDecoded(openQuery(this, query), (row) => (result = row[0] ?? null));
    return result;
  }
}
