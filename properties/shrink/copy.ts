/**
 * Smaller COPY data. It is cut at every newline and delimiter, escaped or not: a cut in the wrong
 * place only makes a candidate that fails differently.
 */
import { isUtf8 } from 'node:buffer';
import type { OperationOf } from '../../traces/language/operation.js';
import { eachItem, shorter, withoutField } from './lists.js';
import { shorterStrings, smallerIntegers } from './literals.js';

type Copy = OperationOf<'copy'>;
type Line = readonly string[];

/** Nobody reads the values of a longer load, and trying each would use up the time. */
export const MAX_ROWS_WITH_SIMPLIFIED_VALUES = 16;

export function* simplerCopies(copy: Copy): Generator<Copy> {
  const { lines, rebuild } = split(copy);
  for (const fewer of shorter(lines)) yield rebuild(fewer);
  for (const options of withoutField(copy.options, 'freeze', 'null')) yield { ...copy, options };
  for (const options of withoutField(copy.options, 'delimiter')) {
    yield { ...rebuild(lines, '\t'), options };
  }
  if (lines.length > MAX_ROWS_WITH_SIMPLIFIED_VALUES) return;
  for (const simpler of eachItem(lines, (line) => eachItem(line, simplerFields))) {
    yield rebuild(simpler);
  }
}

export function withoutCopyField(copy: Copy, position: number): Copy {
  const { lines, rebuild } = split(copy);
  return rebuild(lines.map((line) => line.toSpliced(position, 1)));
}

function* simplerFields(field: string): Generator<string> {
  if (/^-?\d{1,20}$/.test(field)) {
    for (const value of smallerIntegers(BigInt(field))) yield String(value);
    return;
  }
  // Half an escape would swallow the delimiter or newline after it.
  for (const text of shorterStrings(field)) if (!text.endsWith('\\')) yield text;
}

interface Split {
  readonly lines: readonly Line[];
  readonly rebuild: (lines: readonly Line[], delimiter?: string) => Copy;
}

function split(copy: Copy): Split {
  if (copy.data.kind !== 'inline') throw new Error('only inline COPY data can shrink');
  // Latin-1 carries any bytes through a string unchanged.
  const encoding = isUtf8(copy.data.bytes) ? 'utf8' : 'latin1';
  const text = copy.data.bytes.toString(encoding);
  const ownDelimiter = copy.options.delimiter ?? '\t';
  const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
  return {
    lines: lines.map((line) => line.split(ownDelimiter)),
    rebuild(changed, delimiter = ownDelimiter) {
      const joined = changed.map((line) => `${line.join(delimiter)}\n`).join('');
      return { ...copy, data: { kind: 'inline', bytes: Buffer.from(joined, encoding) } };
    },
  };
}
