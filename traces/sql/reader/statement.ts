import type { Node } from 'libpg-query';
import type { TraceStatement } from '../../language/operation.js';
import { readAlterTable } from './alter.js';
import { type DataSource, readCopy } from './copy.js';
import { readCreateTable } from './definition.js';
import { readDrop } from './drop.js';
import { readCreateFunction } from './function.js';
import { readCreateTableAs, readInsert, readRefresh, readSelectInto } from './load.js';
import { refuseNode } from './nodes.js';
import { readCreateIndex, readCreateTrigger, readCreateView } from './objects.js';
import { readParsed } from './parse.js';
import { readDelete, readTruncate, readVacuum } from './removal.js';
import { readSelect } from './select.js';
import { readTransaction } from './transaction.js';

/** `line` is where `sql` starts in its script. The parser must have been loaded. */
export function readStatement(sql: string, line: number, dataOf: DataSource): TraceStatement {
  return readParsed(sql, line, (node) => {
    if ('CopyStmt' in node) return readCopy(node.CopyStmt, dataOf);
    if ('CreateFunctionStmt' in node) return readCreateFunction(node.CreateFunctionStmt, sql, line);
    return readTree(node);
  });
}

function readTree(node: Node): TraceStatement {
  if ('CreateStmt' in node) return readCreateTable(node.CreateStmt);
  if ('AlterTableStmt' in node) return readAlterTable(node.AlterTableStmt);
  if ('IndexStmt' in node) return readCreateIndex(node.IndexStmt);
  if ('ViewStmt' in node) return readCreateView(node.ViewStmt);
  if ('CreateTrigStmt' in node) return readCreateTrigger(node.CreateTrigStmt);
  if ('DropStmt' in node) return readDrop(node.DropStmt);
  if ('InsertStmt' in node) return readInsert(node.InsertStmt);
  if ('CreateTableAsStmt' in node) return readCreateTableAs(node.CreateTableAsStmt);
  if ('RefreshMatViewStmt' in node) return readRefresh(node.RefreshMatViewStmt);
  if ('TruncateStmt' in node) return readTruncate(node.TruncateStmt);
  if ('DeleteStmt' in node) return readDelete(node.DeleteStmt);
  if ('VacuumStmt' in node) return readVacuum(node.VacuumStmt);
  if ('TransactionStmt' in node) return readTransaction(node.TransactionStmt);
  if ('CheckPointStmt' in node) return { kind: 'checkpoint' };
  if ('SelectStmt' in node) {
    const select = node.SelectStmt;
    if (select.intoClause) return readSelectInto(select.intoClause, select);
    return { kind: 'select', query: readSelect(select) };
  }
  return refuseNode(node);
}
