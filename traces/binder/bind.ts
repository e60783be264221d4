/**
 * The binder resolves a statement's names and types against a catalog. In any state it gives a
 * plan, throws the SqlError that PostgreSQL raises before touching a row, or throws Unsupported.
 */
import type { Command } from '../language/operation.js';
import { type Catalog, leavesOf } from './catalog.js';
import { bindCopy } from './copy.js';
import { bindCreateAs } from './create-as.js';
import { bindCreateTable, storageFor } from './create-table.js';
import { bindInsertSelect, bindInsertValues } from './insert.js';
import { openTable } from './names.js';
import { bindCreatePartition } from './partitions.js';
import type { Plan } from './plan.js';
import { bindSelect } from './query.js';

export function bind(catalog: Catalog, command: Command): Plan {
  switch (command.kind) {
    case 'createTable':
      return bindCreateTable(catalog, command);
    case 'createPartition':
      return bindCreatePartition(catalog, command);
    case 'truncate': {
      const leaves = command.tables.flatMap((name) => leavesOf(catalog, openTable(catalog, name)));
      return { catalog, steps: [...new Set(leaves)].flatMap(storageFor) };
    }
    case 'insertValues':
      return { catalog, steps: [bindInsertValues(catalog, command)] };
    case 'insertSelect':
      return { catalog, steps: [bindInsertSelect(catalog, command)] };
    case 'copy':
      return { catalog, steps: [bindCopy(catalog, command)] };
    case 'createTableAs':
      return bindCreateAs(catalog, command);
    case 'select':
      return { catalog, steps: [{ kind: 'select', query: bindSelect(catalog, command.query) }] };
    case 'checkpoint':
      return { catalog, steps: [command] };
  }
}
