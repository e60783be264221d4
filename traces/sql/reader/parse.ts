/** A piece of SQL through PostgreSQL's own parser: a statement, or a part of a function's body. */
import { type Node, hasSqlDetails, parseSync } from 'libpg-query';
import { Unsupported } from '../../errors.js';
import { ScriptFault } from './fault.js';
import { refuse } from './nodes.js';
import { Watch } from './watch.js';

/** `line` is where `sql` starts in its script. Whatever `read` does not look at is refused. */
export function readParsed<T>(sql: string, line: number, read: (tree: Node) => T): T {
  const watch = new Watch();
  try {
    const tree = parseOne(sql, line);
    const result = read(watch.over(tree));
    const unread = watch.firstUnread(tree);
    return unread === undefined ? result : refuse(unread);
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    const before = Buffer.from(sql).toString('utf8', 0, watch.offset);
    throw new ScriptFault(line + newlinesIn(before), error.message);
  }
}

function parseOne(sql: string, line: number): Node {
  try {
    const [first, second] = (sql.trim() === '' ? undefined : parseSync(sql).stmts) ?? [];
    if (second) refuse('more than one statement here');
    return first?.stmt ?? refuse('an empty statement');
  } catch (error) {
    if (!hasSqlDetails(error)) throw error;
    // Unlike a node's location, this counts characters.
    const before = Array.from(sql.trimEnd()).slice(0, error.sqlDetails?.cursorPosition).join('');
    throw new ScriptFault(line + newlinesIn(before), error.message.split('\n', 1).join(''));
  }
}

export function newlinesIn(text: string): number {
  return text.split('\n').length - 1;
}
