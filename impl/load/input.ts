import type { Source } from '../../traces/binder/plan.js';
import { compile } from '../../traces/expressions/compile.js';
import type { Scalar } from '../../traces/expressions/scalar.js';
import type { Row } from '../../traces/values/value.js';
import { openChunks } from '../copy/chunks.js';
import { CopyRows } from '../copy/rows.js';
import { TextTokenizer } from '../copy/text.js';
import { ListedRows } from '../query/listed.js';
import { openQuery } from '../query/query.js';
import type { RowSource } from '../query/source.js';
import type { View } from '../view.js';

/** Lends a load's source rows to `use`, and then closes what it opened for them. */
export function withSourceRows(
  view: View,
  source: Source,
  chunkBytes: number,
  use: (rows: RowSource) => void,
): void {
  switch (source.kind) {
    case 'values':
      return use(new ListedRows(source.rows[0]?.length ?? 0, evaluated(source.rows)));
    case 'query':
      return use(openQuery(view, source.query));
    case 'copy': {
      const tokenizer = new TextTokenizer(source.format, source.fields.length);
      const chunks = openChunks(source.data, chunkBytes);
      try {
        return use(new CopyRows(chunks, tokenizer, source.fields));
      } finally {
        chunks.close();
      }
    }
  }
}

function* evaluated(rows: readonly (readonly Scalar[])[]): Generator<Row> {
  for (const row of rows) yield row.map((scalar) => compile(scalar)([]));
}
