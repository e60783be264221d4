/** INSERT, and the statements that make a table from a query. */
import type { InsertStmt, IntoClause, Node, SelectStmt } from 'libpg-query';
import type { Statement, ValuesItem } from '../../language/operation.js';
import { readExpression } from './expression.js';
import { open, readTableName, readWords } from './nodes.js';
import { readSelect } from './select.js';

export function readInsert(insert: InsertStmt): Statement {
  const columns = insert.cols?.map((node) => open(node, 'ResTarget').name ?? '');
  const target = { table: readTableName(insert.relation), ...(columns && { columns }) };
  // DEFAULT VALUES: the columns after the first take their defaults by being left out.
  if (!insert.selectStmt) return { kind: 'insertValues', ...target, rows: [['default']] };
  const source = open(insert.selectStmt, 'SelectStmt');
  const rows = source.valuesLists?.map((row) => (open(row, 'List').items ?? []).map(readItem));
  return rows
    ? { kind: 'insertValues', ...target, rows }
    : { kind: 'insertSelect', ...target, query: readSelect(source) };
}

export function readCreateTableAs(into: IntoClause | undefined, query: SelectStmt): Statement {
  const table = readTableName(into?.rel);
  const columns = into?.colNames && readWords(into.colNames);
  return { kind: 'createTableAs', table, ...(columns && { columns }), query: readSelect(query) };
}

function readItem(node: Node): ValuesItem {
  return 'SetToDefault' in node ? 'default' : readExpression(node);
}
