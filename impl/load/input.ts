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

/** Rows of a load's source in the target's layout, with their defaults and past COPY's WHERE. */
export function targetRows(
  fields: RowSource,
  { columns, where }: Pick<Load, 'columns' | 'where'>,
  environment: Environment,
): RowSource {
  const rows = project(fields, columns, environment);
  return where ? new Filter(rows, where, environment) : rows;
}

/** Lends `use` the load's `targetRows`, and then closes what it opened for them. */
export function withTargetRows(
  statement: Statement,
  load: Load,
  chunkBytes: number,
  use: (rows: RowSource) => void,
): void {
  const { source } = load;
  const complete = (fields: RowSource): void => use(targetRows(fields, load, statement));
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
