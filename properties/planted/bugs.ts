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

/** These show only for some crash points and disk outcomes, which it takes a search to hit. */
export const CRASH_BUGS: readonly PlantedBug[] = [
  {
    name: 'retries-failed-sync',
    file: 'impl/disk/fail-stop-disk.js',
    find: 'this.disk.sync(path)',
    replace: '{ try { this.disk.sync(path); } catch { this.disk.sync(path); } }',
  },
  {
    name: 'trusts-sync-after-restart',
    file: 'impl/wal/segments.js',
    find: 'this.disk.write(path, start, pages);',
    replace: ';',
  },
  {
    name: 'replaces-control-file-in-two-steps',
    file: 'impl/storage/control-file.js',
    find: 'disk.rename(NEXT_CONTROL_PATH, CONTROL_PATH);',
    replace:
      "if (disk.list('.').includes(CONTROL_PATH)) disk.remove(CONTROL_PATH); disk.rename(NEXT_CONTROL_PATH, CONTROL_PATH);",
  },
  {
    name: 'skips-directory-sync',
    file: 'impl/storage/heap/heap-files.js',
    find: 'this.disk.syncDirectory(DATA_DIRECTORY);\n        return states;',
    replace: 'return states;',
  },
  {
    name: 'logs-no-page-image',
    file: 'impl/storage/heap/page-log.js',
    find: 'const imaged = !init && pageLsn(heap.view) <= log.redoLsn;',
    replace: 'const imaged = false;',
  },
];
