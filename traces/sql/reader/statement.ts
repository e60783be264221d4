/** One statement, through PostgreSQL's own parser. */
import { type Node, type TransactionStmt, hasSqlDetails, parseSync } from 'libpg-query';
import { Unsupported } from '../../errors.js';
import type { Statement } from '../../language/operation.js';
import { constructOf } from './constructs.js';
import { type DataSource, readCopy } from './copy.js';
import { readCreateTable, readTruncate } from './definition.js';
import { ScriptFault } from './fault.js';
import { readCreateTableAs, readInsert } from './load.js';
import { open, refuse, refuseNode } from './nodes.js';
import { readSelect } from './select.js';
import { Watch } from './watch.js';

/** `line` is where `sql` starts in its script. The parser must have been loaded. */
export function readStatement(sql: string, line: number, dataOf: DataSource): Statement {
  const tree = parseOne(sql, line);
  const watch = new Watch();
  try {
    const statement = readTree(watch.over(tree), dataOf);
    const unread = watch.firstUnread(tree);
    return unread === undefined ? statement : refuse(unread);
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    const before = Buffer.from(sql).toString('utf8', 0, watch.offset);
    throw new ScriptFault(line + newlinesIn(before), error.message);
  }
}

function parseOne(sql: string, line: number): Node {
  try {
    const [first, second] = parseSync(sql).stmts ?? [];
    return first?.stmt && !second ? first.stmt : refuse('more than one statement here');
  } catch (error) {
    if (!hasSqlDetails(error)) throw error;
    // Unlike a node's location, this counts characters.
    const before = Array.from(sql.trimEnd()).slice(0, error.sqlDetails?.cursorPosition).join('');
    throw new ScriptFault(line + newlinesIn(before), error.message.split('\n', 1).join(''));
  }
}

function newlinesIn(text: string): number {
  return text.split('\n').length - 1;
}

function readTree(node: Node, dataOf: DataSource): Statement {
  if ('CreateStmt' in node) return readCreateTable(node.CreateStmt);
  if ('TruncateStmt' in node) return readTruncate(node.TruncateStmt);
  if ('InsertStmt' in node) return readInsert(node.InsertStmt);
  if ('CopyStmt' in node) return readCopy(node.CopyStmt, dataOf);
  if ('TransactionStmt' in node) return readTransaction(node.TransactionStmt);
  if ('CheckPointStmt' in node) return { kind: 'checkpoint' };
  if ('CreateTableAsStmt' in node) {
    const { objtype, into, query } = node.CreateTableAsStmt;
    if (objtype !== 'OBJECT_TABLE') refuse(constructOf(objtype ?? ''));
    return readCreateTableAs(into, open(query, 'SelectStmt'));
  }
  if ('SelectStmt' in node) {
    const select = node.SelectStmt;
    if (select.intoClause) return readCreateTableAs(select.intoClause, select);
    return { kind: 'select', query: readSelect(select) };
  }
  return refuseNode(node);
}

function readTransaction({ kind, options }: TransactionStmt): Statement {
  if (options) refuse('a transaction mode');
  switch (kind) {
    case 'TRANS_STMT_BEGIN':
    case 'TRANS_STMT_START':
      return { kind: 'begin' };
    case 'TRANS_STMT_COMMIT':
      return { kind: 'commit' };
    case 'TRANS_STMT_ROLLBACK':
      return { kind: 'rollback' };
    default:
      return refuse(constructOf(kind ?? ''));
  }
}
