import type { Operation } from '../../traces/language/operation.js';
import type { Load } from '../runner/load.js';
import { withoutLoadColumn } from './columns.js';
import { MAX_ROWS_WITH_SIMPLIFIED_VALUES, simplerCopies } from './copy.js';
import { simplerBounds, simplerColumns, simplerConstraints } from './definition.js';
import { ONE, simplerUnlessKeyword } from './expression.js';
import { eachItem, inField, shorter, withoutField } from './lists.js';
import { simplerSelects } from './select.js';

/** Every way to simplify one operation without touching the others. */
export function* simplerOperations(operation: Operation): Generator<Operation> {
  switch (operation.kind) {
    case 'createTable':
      yield* inField(operation, 'constraints', (constraints) => shorter(constraints));
      yield* inField(operation, 'constraints', (all) => eachItem(all, simplerConstraints));
      return yield* inField(operation, 'columns', (all) => eachItem(all, simplerColumns));
    case 'createPartition':
      return yield* inField(operation, 'bound', simplerBounds);
    case 'truncate':
      return yield* inField(operation, 'tables', (tables) => shorter(tables, 1));

    case 'insertValues':
      yield* inField(operation, 'rows', (rows) => shorter(rows, 1));
      yield* withFewerListedColumns(operation);
      if (operation.rows.length > MAX_ROWS_WITH_SIMPLIFIED_VALUES) return;
      return yield* inField(operation, 'rows', (rows) =>
        eachItem(rows, (row) => eachItem(row, simplerUnlessKeyword)),
      );
    case 'insertSelect':
      // Without the query, the operations that fill its source can go.
      yield { kind: 'insertValues', table: operation.table, rows: [[ONE]] };
      yield* inField(operation, 'query', simplerSelects);
      return yield* withFewerListedColumns(operation);
    case 'copy':
      yield* simplerCopies(operation);
      return yield* withFewerListedColumns(operation);
    case 'createTableAs':
      if (operation.query.from?.kind === 'table') {
        const query = { items: [{ kind: 'expression', value: ONE, alias: 'a' }] } as const;
        yield { kind: 'createTableAs', table: operation.table, query };
      }
      yield* inField(operation, 'query', simplerSelects);
      return yield* withFewerListedColumns(operation);

    case 'select':
      return yield* inField(operation, 'query', simplerSelects);
    case 'crash':
      yield* withoutField(operation, 'diskSeed');
      // A seed's neighbours are unrelated to it, so a few short ones are as good as any.
      return yield* inField(operation, 'diskSeed', (seed) => [0, 1, 2, 3].filter((n) => n < seed));

    case 'checkpoint':
    case 'begin':
    case 'commit':
    case 'rollback':
    case 'timing':
      return;
    default:
      return operation satisfies never;
  }
}

function* withFewerListedColumns(load: Load): Generator<Load> {
  yield* withoutField(load, 'columns');
  for (const position of load.columns?.keys() ?? []) yield withoutLoadColumn(load, position);
}
