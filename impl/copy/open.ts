import type { CopyFormat } from '../../traces/binder/plan.js';
import type { SqlType } from '../../traces/values/type.js';
import type { ChunkSupply } from './chunks.js';
import { CsvTokenizer } from './csv.js';
import { CopyRows } from './rows.js';
import { TextTokenizer } from './text.js';

/** The rows of a COPY in either format. The caller closes `chunks`. */
export function openCopyRows(
  chunks: ChunkSupply,
  format: CopyFormat,
  types: readonly SqlType[],
): CopyRows {
  const tokenizer =
    format.csv === undefined
      ? new TextTokenizer(format, types.length)
      : new CsvTokenizer(format, format.csv, types.length);
  return new CopyRows(chunks, tokenizer, types);
}
