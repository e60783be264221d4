import type { Counter } from './counter.js';
import type { HeapFiles } from './heap/heap-files.js';
import type { BufferPool } from './pages/buffer-pool.js';
import type { TransactionStatus } from './transactions/status.js';

/** What a checkpoint saves, and what WAL records change. */
export interface State {
  readonly pool: BufferPool;
  readonly files: HeapFiles;
  readonly status: TransactionStatus;
  readonly valueIds: Counter;
  readonly entries: Map<string, string>;
}
