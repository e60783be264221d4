import type { ColumnDefinition } from './definition.js';
import type { Operation, Statement } from './operation.js';

/** The columns that CREATE TABLE or ADD COLUMN defines. */
export function newColumnsOf(operation: Operation | Statement): readonly ColumnDefinition[] {
  if (operation.kind === 'createTable') return operation.columns;
  if (operation.kind !== 'alterTable') return [];
  return operation.actions.flatMap((action) => (action.kind === 'addColumn' ? action.column : []));
}
