import type { TupleBatch } from '../storage/api.js';
import type { Leaf } from './leaf.js';

/** A strategy at work in one load: it decides when checked tuples reach their leaves. */
export interface Writer {
  /** Takes the run's tuples from `first` up to `end`. Those of one run come in order. */
  write(leaf: Leaf, run: TupleBatch, first: number, end: number): void;
  /** The last run's memory is about to be reused, so whatever is held back must be copied. */
  endRun(): void;
  /** Sends on every tuple that is held back. */
  flush(): void;
}

export interface BatchLimits {
  /** Reaching either of these, over all buffers together, flushes them. */
  readonly batchRows: number;
  readonly batchBytes: number;
  /** How many buffers outlive a flush. */
  readonly batchBuffers: number;
  readonly recheckRows: number;
}
