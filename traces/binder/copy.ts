import { SqlError } from '../errors.js';
import type { CopyOptions } from '../language/copy.js';
import type { OperationOf } from '../language/operation.js';
import type { Catalog } from './catalog.js';
import { fillColumns, targetPositions } from './insert.js';
import { openTable } from './names.js';
import type { CopyFormat, Load } from './plan.js';

export function bindCopy(catalog: Catalog, copy: OperationOf<'copy'>): Load {
  const table = openTable(catalog, copy.table);
  const format = bindFormat(copy.options);
  const targets = targetPositions(table, copy.columns);
  const columns = fillColumns(table, targets);
  const freeze = copy.options.freeze === true;
  if (freeze && table.partitionBy !== undefined) throw new SqlError('featureNotSupported');
  const fields = targets.map((position) => table.columns[position]!.type);
  const source = { kind: 'copy', data: copy.data, format, fields } as const;
  return { kind: 'load', statement: 'copy', table, source, columns, freeze };
}

function bindFormat({ delimiter = '\t', null: nullText = '\\N' }: CopyOptions): CopyFormat {
  if (Buffer.byteLength(delimiter) !== 1) throw new SqlError('featureNotSupported');
  // These would be mistaken for the end of a line or for part of an escape.
  if (/[\r\n\\.a-z0-9]/.test(delimiter) || /[\r\n]/.test(nullText)) {
    throw new SqlError('invalidParameter');
  }
  if (nullText.includes(delimiter)) throw new SqlError('featureNotSupported');
  return { delimiterByte: delimiter.charCodeAt(0), nullText };
}
