/** psql's `\copy`, which sends the server a `COPY … FROM STDIN` with the file's name cut out. */
import { homedir } from 'node:os';
import { refuse } from './nodes.js';

const HEAD = /^((?:"[^"]*"|[^"])*?[\s)"])(from|to)(?=[\s']|$)\s*('(?:[^']|'')*'|[^\s;']*)/is;

/** Without a path, the data follows in the script. */
export function splitClientCopy(args: string): { sql: string; path?: string } {
  const [head, target, direction, source] = HEAD.exec(args) ?? [];
  if (head === undefined || !source) refuse('\\copy without FROM and a file');
  if (direction?.toLowerCase() === 'to' || args.startsWith('(')) refuse('COPY TO');
  const sql = `COPY ${target} FROM STDIN ${args.slice(head.length)}`;
  if (/^std(in|out)$/i.test(source)) return { sql };
  if (/^(program|pstdin|pstdout)$/i.test(source)) refuse(`COPY FROM ${source.toUpperCase()}`);
  const path = source.startsWith("'") ? source.slice(1, -1).replaceAll("''", "'") : source;
  return { sql, path: path.replace(/^~(?=\/)/, homedir) };
}
