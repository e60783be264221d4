import type { CopyOptions } from '../../language/copy.js';
import type { OperationOf, ValuesItem } from '../../language/operation.js';
import { nameToSql, namesToSql, stringToSql } from '../quote.js';
import { expressionToSql } from './expression.js';

export function targetToSql(load: { table: string; columns?: readonly string[] }): string {
  return nameToSql(load.table) + (load.columns ? ` (${namesToSql(load.columns)})` : '');
}

export function valuesToSql(rows: readonly (readonly ValuesItem[])[]): string {
  return `VALUES ${rows.map((row) => `(${row.map(valuesItemToSql).join(', ')})`).join(', ')}`;
}

/** `source` is the SQL that follows FROM: `STDIN`, or a path with its quotes. */
export function copyToSql(copy: OperationOf<'copy'>, source: string): string {
  return `COPY ${copyClausesToSql(copy, source)}`;
}

/** What follows `COPY` or `\copy`. */
export function copyClausesToSql(copy: OperationOf<'copy'>, source: string): string {
  return `${targetToSql(copy)} FROM ${source}${optionsToSql(copy.options)}`;
}

function valuesItemToSql(item: ValuesItem): string {
  return item === 'default' ? 'DEFAULT' : expressionToSql(item);
}

function optionsToSql(options: CopyOptions): string {
  const parts: string[] = [];
  if (options.freeze) parts.push('FREEZE');
  if (options.delimiter !== undefined) parts.push(`DELIMITER ${stringToSql(options.delimiter)}`);
  if (options.null !== undefined) parts.push(`NULL ${stringToSql(options.null)}`);
  return parts.length === 0 ? '' : ` (${parts.join(', ')})`;
}
