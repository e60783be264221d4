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
import type { CopyOptions } from '../language/copy.js';
import { NEEDS_ESCAPE, SHORT_ESCAPES, enclose } from './quote.js';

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

/**
 * An argument for each line. Up to 17, psql stops reading a file at a `\.` line, even within CSV's
 * quotes. There the quotes close before the `\.` and open again after it, which leaves the value as
 * it is. Those two quotes are written in octal, so our reader knows to drop them.
 */
export function dataToArguments(bytes: Buffer, options: CopyOptions): string[] {
  const { csv, quote = '"', escape = quote } = options;
  const octal = `\\${quote.charCodeAt(0).toString(8).padStart(3, '0')}`;
  const mayLeaveQuotes =
    csv && /^[ -~]$/.test(quote) && !/[\\.]/.test(quote + (options.delimiter ?? ''));
  let isQuoted = false;
  return bytes
    .toString('latin1')
    .split(/(?<=\n)/)
    .map((line) => {
      const argument = bytesToArgument(Buffer.from(line, 'latin1'));
      const isMistaken = mayLeaveQuotes && isQuoted && /^\\\.\r?\n$/.test(line);
      for (let at = 0; at < line.length; at++) {
        if (line[at] === quote) isQuoted = !isQuoted;
        else if (isQuoted && line[at] === escape) at++;
      }
      return isMistaken ? argument.replace('\\\\.', (marker) => octal + marker + octal) : argument;
    });
}

/** One quoted argument of a psql command. */
function bytesToArgument(bytes: Buffer): string {
  const encoding = isUtf8(bytes) ? 'utf8' : 'latin1';
  const special = encoding === 'utf8' ? NEEDS_ESCAPE : /[^ -[\]-~]/g;
  const escape = (char: string): string =>
    ESCAPES.get(char) ?? Buffer.from(char, encoding).toString('hex').replace(/../g, '\\x$&');
  return enclose("'", bytes.toString(encoding).replace(special, escape));
}

/** The reverse of one of `dataToArguments`, or nothing for an argument that it could not have written. */
export function argumentToBytes(argument: string): Buffer | undefined {
  const plain = argument.replace(/^'(\\[01][0-7]{2})(\\\\\.)\1((?:\\r)?\\n)'$/, "'$2$3'");
  const quoted = /^'(.*)'$/s.exec(Buffer.from(plain).toString('latin1'))?.[1];
  let understood = true;
  const text = quoted?.replace(/''?|\\(?:x[0-9a-f]{2}|377|.?)/gs, (escape) => {
    if (/^\\x(?!00)../.test(escape)) return String.fromCharCode(parseInt(escape.slice(2), 16));
    understood &&= UNESCAPES.has(escape);
    return UNESCAPES.get(escape) ?? '';
  });
  return text !== undefined && understood ? Buffer.from(text, 'latin1') : undefined;
}
