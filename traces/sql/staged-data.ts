/**
 * How a script carries bytes that cannot stand between a COPY and its `\.` line. psql writes them to
 * a file in its working directory and loads that, which asks nothing more of the server:
 *
 *     \o bulkcheck-copy.tmp
 *     \qecho -n '1\tcaf\xe9\r\n'
 *     \o
 *     \copy t FROM 'bulkcheck-copy.tmp'
 *
 * Our reader takes the bytes from the script and never touches the file.
 */
import { isUtf8 } from 'node:buffer';
import { SHORT_ESCAPES, enclose } from './quote.js';

export const STAGING_FILE = 'bulkcheck-copy.tmp';

/**
 * psql cannot send a NUL. It reads this escape as 0xFF, which a server refuses at the same place
 * with the same SQLSTATE. A real 0xFF is written in hex, so our reader tells the two apart.
 */
const NUL_STAND_IN = '\\377';

const ESCAPES: ReadonlyMap<string, string> = new Map([...SHORT_ESCAPES, ['\0', NUL_STAND_IN]]);
const UNESCAPES: ReadonlyMap<string, string> = new Map([
  ...[...ESCAPES].map(([char, escape]) => [escape, char] as const),
  ["''", "'"],
]);

/** One quoted argument of a psql command. */
export function bytesToArgument(bytes: Buffer): string {
  const encoding = isUtf8(bytes) ? 'utf8' : 'latin1';
  const special = encoding === 'utf8' ? /[\\\p{Cc}\p{Zl}\p{Zp}]/gu : /[^ -[\]-~]/g;
  const escape = (char: string): string =>
    ESCAPES.get(char) ?? Buffer.from(char, encoding).toString('hex').replace(/../g, '\\x$&');
  return enclose("'", bytes.toString(encoding).replace(special, escape));
}

/** The reverse of `bytesToArgument`, or nothing for an argument that it could not have written. */
export function argumentToBytes(argument: string): Buffer | undefined {
  const quoted = /^'(.*)'$/s.exec(Buffer.from(argument).toString('latin1'))?.[1];
  let understood = true;
  const text = quoted?.replace(/''?|\\(?:x[0-9a-f]{2}|377|.?)/gs, (escape) => {
    if (/^\\x(?!00)../.test(escape)) return String.fromCharCode(parseInt(escape.slice(2), 16));
    understood &&= UNESCAPES.has(escape);
    return UNESCAPES.get(escape) ?? '';
  });
  return text !== undefined && understood ? Buffer.from(text, 'latin1') : undefined;
}
