import type { PlantedBug } from './plant.js';

export const PLANTED_BUGS: readonly PlantedBug[] = [
  {
    name: 'drops-last-partial-batch',
    file: 'impl/load/load.js',
    // The flush that ends a method; the other one in this file is followed by a throw.
    find: 'this.writer.flush();\n    }',
    replace: '}',
  },
  {
    name: 'acknowledges-commit-before-sync',
    file: 'impl/storage/transactions/transaction.js',
    find: 'cluster.wal.flush(commitLsn);',
    replace: 'cluster.wal.writeOut();',
  },
];
