/** How a load ran, for those who must know that the fast path was really taken. */
import type { Load } from '../../traces/binder/plan.js';
import type { Strategy } from '../../traces/language/settings.js';
import type { TupleId } from '../storage/api.js';

export interface LoadReport {
  readonly statement: Load['statement'];
  readonly table: string;
  /** The strategy that ran. `reason` says why, when it is not the one that the settings ask for. */
  readonly strategy: Strategy;
  readonly reason: string | undefined;
  /** A failed load reports what it wrote before it failed. */
  readonly failed: boolean;
  /** The leaves that were written to, in the order in which rows first reached them. */
  readonly leaves: readonly LeafReport[];
}

export interface LeafReport {
  readonly name: string;
  /** Only the adaptive strategy is ever `mixed`. */
  readonly method: 'single' | 'multi' | 'mixed';
  /** The rows that went in one at a time. */
  readonly singleRows: number;
  /** The number of rows in each batch, in order. */
  readonly batchSizes: readonly number[];
  /** The distinct heap pages that took rows. */
  readonly pages: number;
}

export type LoadListener = (report: LoadReport) => void;

/** Whether some leaf took more than one batch or more than one page. */
export function crossesBoundary(report: LoadReport): boolean {
  return report.leaves.some((leaf) => leaf.batchSizes.length > 1 || leaf.pages > 1);
}

const IDS_PER_BLOCK = 512;

/** Gathers one leaf's report. A load that nobody listens to has no tallies. */
export class LeafTally {
  private singleRows = 0;
  private readonly batchSizes: number[] = [];
  private readonly blocks = new Set<number>();
  private lastBlock = -1;

  constructor(private readonly name: string) {}

  addSingle(id: TupleId): void {
    this.singleRows++;
    this.touch(id);
  }

  addBatch(ids: Float64Array): void {
    this.batchSizes.push(ids.length);
    for (const id of ids) this.touch(id);
  }

  report(): LeafReport {
    const { name, singleRows, batchSizes } = this;
    const method = batchSizes.length === 0 ? 'single' : singleRows === 0 ? 'multi' : 'mixed';
    return { name, method, singleRows, batchSizes, pages: this.blocks.size };
  }

  private touch(id: TupleId): void {
    const block = Math.floor(id / IDS_PER_BLOCK);
    if (block !== this.lastBlock) this.blocks.add(block);
    this.lastBlock = block;
  }
}
