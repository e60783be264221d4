import assert from 'node:assert/strict';
import type { Disk } from '../disk/disk.js';
import { RECORD } from '../wal/record-types.js';
import type { Store, StoreOptions } from './api.js';
import { Cluster } from './cluster.js';
import { LoggedTransaction } from './transactions/transaction.js';

/** Sets up an empty disk, or recovers what an earlier store left on it. */
export function openStore(disk: Disk, options: StoreOptions): Store {
  const cluster = new Cluster(disk, options);
  return {
    entries: cluster.entries,
    begin: () => new LoggedTransaction(cluster),
    checkpoint: () => {
      assert(!cluster.closed, 'the store is open');
      cluster.checkpoint(RECORD.checkpointOnline);
    },
    close: () => cluster.close(),
  };
}
