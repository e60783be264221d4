import type { Table } from '../../traces/binder/catalog.js';
import type { HeapInserter, TupleBatch } from '../storage/api.js';
import { RowConstraints } from './constraints.js';
import type { HeapIndexes } from './indexes.js';
import type { LeafTally } from './report.js';

/** One load's hold on one leaf. Tuples go to the heap first and then to the indexes. */
export class Leaf {
  readonly constraints: RowConstraints;

  constructor(
    readonly table: Table,
    /** Counts from 0 within the load, so that a strategy can keep its state in an array. */
    readonly number: number,
    private readonly heap: HeapInserter,
    private readonly indexes: HeapIndexes | undefined,
    readonly tally: LeafTally | undefined,
  ) {
    this.constraints = new RowConstraints(table);
  }

  insert(bytes: Buffer, tuple: number, length: number): void {
    const id = this.heap.insert(bytes, tuple, length);
    this.tally?.addSingle(id);
    this.indexes?.add(bytes, tuple);
  }

  insertBatch(batch: TupleBatch): void {
    if (this.tally === undefined) {
      this.heap.insertBatch(batch);
    } else {
      const ids = new Float64Array(batch.count);
      this.heap.insertBatch(batch, ids);
      this.tally.addBatch(ids);
    }
    this.indexes?.addBatch(batch);
  }
}
