import type { TupleRun } from '../tuple/run.js';
import type { Leaf } from './leaf.js';

/** A strategy at work in one load: it decides when checked tuples reach their leaves. */
export interface Writer {
  /** Takes the run's tuples from `first` up to `end`. It copies any that it holds back. */
  write(leaf: Leaf, run: TupleRun, first: number, end: number): void;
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
