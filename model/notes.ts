/** What a statement and its triggers did that bears on freedoms and hazards, but not on its result. */
import type { Table } from '../traces/binder/catalog.js';
import type { Row } from '../traces/values/value.js';
import type { OrderLog } from './freedoms/after-row-order.js';
import type { Hazard } from './hazards.js';
import { limitRows } from './limits.js';

/** A moment in the statement. */
export interface Mark {
  readonly draws: number;
  readonly counts: number;
  readonly writes: number;
}

export class Notes {
  readonly hazards = new Set<Hazard>();
  orderLog: OrderLog | undefined;
  /** Whether some row fitted in a page only if it compressed well enough. */
  compressionDecided = false;
  readonly writes: { readonly table: Table; readonly row: Row }[] = [];
  private readonly counts: (readonly Table[])[] = [];
  private draws = 0;

  suspect(hazard: Hazard | undefined): void {
    if (hazard !== undefined) this.hazards.add(hazard);
  }

  drew(): void {
    this.draws++;
  }

  counted(leaves: readonly Table[]): void {
    this.counts.push(leaves);
  }

  stored(table: Table, row: Row): void {
    limitRows(this.writes.push({ table, row }), 'a statement');
  }

  mark(): Mark {
    return { draws: this.draws, counts: this.counts.length, writes: this.writes.length };
  }

  drawsSince(mark: Mark): number {
    return this.draws - mark.draws;
  }

  /** Whether a table was both written and counted. */
  countedOwnWritesSince(mark: Mark): boolean {
    const counted = new Set(this.counts.slice(mark.counts).flat());
    return (
      counted.size > 0 && this.writes.slice(mark.writes).some(({ table }) => counted.has(table))
    );
  }

  /** Whether doing the same things in another order could have given another result. */
  orderMatteredSince(mark: Mark): boolean {
    return this.drawsSince(mark) > 0 || this.countedOwnWritesSince(mark);
  }
}
