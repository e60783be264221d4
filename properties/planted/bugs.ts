import type { PlantedBug } from './plant.js';

export const PLANTED_BUGS: readonly PlantedBug[] = [
  {
    name: 'drops-last-partial-batch',
    file: 'impl/load/load.js',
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
