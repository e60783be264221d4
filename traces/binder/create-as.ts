import { SqlError } from '../errors.js';
import type { OperationOf } from '../language/operation.js';
import { type Catalog, withTables } from './catalog.js';
import { settle } from './coerce.js';
import { newTable } from './create-table.js';
import { fillColumns, targetPositions } from './insert.js';
import { claimName } from './names.js';
import type { Plan } from './plan.js';
import { analyseQuery } from './query.js';

export function bindCreateAs(catalog: Catalog, create: OperationOf<'createTableAs'>): Plan {
  const analysed = analyseQuery(catalog, create.query);
  const outputs = analysed.outputs.map(({ term }) => settle(term));
  claimName(catalog, create.table);
  const query = analysed.plan(outputs);
  const names = create.columns ?? [];
  if (names.length > outputs.length) throw new SqlError('syntaxError');
  const table = newTable(
    catalog,
    create.table,
    outputs.map(({ type }, at) => ({ name: names[at] ?? analysed.outputs[at]!.name, type })),
  );
  const columns = fillColumns(table, targetPositions(table, undefined));
  const source = { kind: 'query', query } as const;
  return {
    catalog: withTables(catalog, [table]),
    steps: [
      { kind: 'newStorage', table },
      { kind: 'load', statement: 'createAs', table, source, columns, freeze: false },
    ],
  };
}
