import type { Load } from '../../traces/binder/plan.js';
import { evaluate } from '../../traces/expressions/compile.js';
import type { Environment, Scalar } from '../../traces/expressions/scalar.js';
import type { Row } from '../../traces/values/value.js';
import { openChunks } from '../copy/chunks.js';
import { openCopyRows } from '../copy/open.js';
import { Filter } from '../query/filter.js';
import { ListedRows } from '../query/listed.js';
import { project } from '../query/projection.js';
import { openQuery } from '../query/query.js';
import type { RowSource } from '../query/source.js';
import type { Statement } from '../query/statement.js';

/**
 * Lends `use` the load's rows in the target's layout, with their defaults and past COPY's WHERE,
 * and then closes what it opened for them.
 */
export function withTargetRows(
  statement: Statement,
  { source, columns, where }: Load,
  chunkBytes: number,
  use: (rows: RowSource) => void,
): void {
  const complete = (fields: RowSource): void => {
    const rows = project(fields, columns, statement);
    use(where ? new Filter(rows, where, statement) : rows);
  };
  switch (source.kind) {
    case 'values': {
      const width = source.rows[0]?.length ?? 0;
      return complete(new ListedRows(width, evaluated(source.rows, statement)));
    }
    case 'query':
      return complete(openQuery(statement, source.query));
    case 'copy': {
      const chunks = openChunks(source.data, chunkBytes);
      try {
        return complete(openCopyRows(chunks, source.format, source.fields));
      } finally {
        chunks.close();
      }
    }
  }
}

function* evaluated(
  rows: readonly (readonly Scalar[])[],
  environment: Environment,
): Generator<Row> {
  for (const row of rows) yield row.map((scalar) => evaluate(scalar, [], environment));
}
