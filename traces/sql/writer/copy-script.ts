/**
 * A COPY with its data, for psql.
 *
 * When a COPY fails before it asks for data, psql may run the data lines as commands. So the COPY's
 * line ends by opening a block comment, which closes after the `\.` line. psql scans the rest of a
 * line only once the statement has run: if the COPY took its data the comment is empty, and if it
 * did not the data is inside the comment. Other data is staged, as `staged-data.ts` shows.
 */
import { isUtf8 } from 'node:buffer';
import type { OperationOf } from '../../language/operation.js';
import { UNPRINTABLE, enclose, isPrintable, stringToSql } from '../quote.js';
import { STAGING_FILE, dataToArguments } from '../staged-data.js';
import { copyClausesToSql, copyToSql, targetToSql } from './load.js';

type Copy = OperationOf<'copy'>;

const NOT_INLINE: readonly RegExp[] = [
  // It would move the end of the comment.
  /\/\*|\*\//,
  // It would end the data, or look like a mistyped end.
  /^[ \t]*\\\.[ \t]*$/m,
  // The `\.` must start a line, for psql and for the server, to which a backslash escapes a newline.
  /[^\n]$|\\\n$/,
  // Editors and terminals change these, and a carriage return changes how the `\.` line must end.
  new RegExp(String.raw`(?![\t\n])${UNPRINTABLE.source}`, 'u'),
  // Tools that look for directives line by line would act on it.
  /^-- @/m,
];

export function copyToScript(copy: Copy): string {
  const { data } = copy;
  if (data.kind === 'file') {
    // `\copy` has no escapes for a path, which leaves the server to open one with a line break.
    return isPrintable(data.path)
      ? clientCopy(copy, data.path)
      : `${copyToSql(copy, stringToSql(data.path))};`;
  }
  const text = data.bytes.toString();
  if (isUtf8(data.bytes) && !NOT_INLINE.some((pattern) => pattern.test(text))) {
    return `${copyToSql(copy, 'STDIN')}; /* data:\n${text}\\.\n*/`;
  }
  return [
    `\\o ${STAGING_FILE}`,
    ...dataToArguments(data.bytes, copy.options).map((line) => `\\qecho -n ${line}`),
    '\\o',
    clientCopy(copy, STAGING_FILE),
  ].join('\n');
}

function clientCopy(copy: Copy, path: string): string {
  const source = enclose("'", path);
  if (!targetToSql(copy).includes('U&"')) return `\\copy ${copyClausesToSql(copy, source)}`;
  // psql breaks a U&"…" name apart before FROM, but passes on whatever follows the path untouched.
  return `\\copy /* FROM ${source} */ ${copyClausesToSql(copy, 'STDIN')}`;
}
