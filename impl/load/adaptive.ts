/**
 * One buffer, flushed whenever the leaf changes.
 *
 * A batch of one row costs more than a single insert, so input that keeps changing leaf is better
 * off without the buffer. After every `recheckRows` rows, the length of the runs among them decides
 * how the next rows go.
 *
 *   leaf    A A A A B B | A B A B A B | A B B B B B | B B ...
 *   runs    long        | short       | long        |
 *   method  batched     | batched     | single      | batched
 */
import { TupleRun } from '../tuple/run.js';
import type { Leaf } from './leaf.js';
import type { BatchLimits, Writer } from './writer.js';

const MIN_AVERAGE_RUN_ROWS = 1.3;

export class AdaptiveWriter implements Writer {
  private readonly buffer = new TupleRun();
  private bufferedBytes = 0;
  private leaf: Leaf | undefined = undefined;
  private batching = true;
  private recentRows = 0;
  private recentChanges = 0;

  constructor(private readonly limits: BatchLimits) {}

  write(leaf: Leaf, run: TupleRun, index: number): void {
    const { buffer, limits } = this;
    if (leaf !== this.leaf) {
      this.flush();
      if (this.leaf !== undefined) this.recentChanges++;
      this.leaf = leaf;
    }

    const length = run.lengths[index]!;
    if (this.batching) {
      if (length > limits.batchBytes) this.flush();
      buffer.copyFrom(run, index);
      this.bufferedBytes += length;
      if (buffer.count >= limits.batchRows || this.bufferedBytes >= limits.batchBytes) this.flush();
    } else {
      leaf.insert(run.bytes, run.offsets[index]!, length);
    }
    if (++this.recentRows === limits.recheckRows) this.recheck();
  }

  flush(): void {
    if (this.buffer.count === 0) return;
    this.leaf?.insertBatch(this.buffer);
    this.buffer.clear();
    this.bufferedBytes = 0;
  }

  private recheck(): void {
    this.batching = this.recentRows / this.recentChanges >= MIN_AVERAGE_RUN_ROWS;
    if (!this.batching) this.flush();
    this.recentRows = 0;
    this.recentChanges = 0;
  }
}
