import type { PlantedBug } from '../bug.js';

export const WAL_ORDERING: readonly PlantedBug[] = [
  {
    name: 'acknowledges-commit-before-sync',
    description: 'A commit writes its record and does not sync it.',
    file: 'impl/storage/transactions/transaction.js',
    find: 'store.wal.flush(commitLsn);',
    replace: 'store.wal.writeOut();',
  },
  {
    name: 'acknowledges-queued-commit',
    description: 'A commit queues the sync of its record, and does not wait for it.',
    file: 'impl/storage/transactions/transaction.js',
    find: 'store.wal.flush(commitLsn);',
    replace: 'store.wal.barrier(commitLsn);',
  },
  {
    name: 'writes-pages-ahead-of-wal',
    description: 'A run of pages is written once the WAL covers the first of them.',
    file: 'impl/storage/pages/buffer-pool.js',
    find: 'this.wal.barrier(newestLsn);',
    replace: 'this.wal.barrier(pageLsn(first.view));',
  },
  {
    name: 'leaves-full-segment-unsynced',
    description: 'The WAL moves to a new segment without syncing the old one.',
    file: 'impl/wal/segments.js',
    find: 'this.sync(false); const path = this.pathOf(start);',
    replace: 'const path = this.pathOf(start);',
  },
  {
    name: 'retries-failed-sync',
    description: 'A failed sync is tried again, and its success believed.',
    file: 'impl/disk/disk.js',
    find: 'disk.sync(...args)',
    replace: '{ try { disk.sync(...args); } catch { disk.sync(...args); } }',
  },
  {
    name: 'trusts-sync-after-restart',
    description: 'A restart syncs the WAL without rewriting what a failed sync has dropped.',
    needs: ['a failed sync', 'a restart', 'a power loss'],
    file: 'impl/wal/segments.js',
    find: 'this.disk.write(path, start, pages);',
    replace: '',
  },
];
