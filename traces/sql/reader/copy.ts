import type { CopyStmt, DefElem } from 'libpg-query';
import type { CopyData, CopyOptions } from '../../language/copy.js';
import type { TraceStatement } from '../../language/operation.js';
import { readExpression } from './expression.js';
import { readTableName, readWords, refuse } from './nodes.js';
import { isOn, optionsOf, textOf } from './options.js';

/** Finds a COPY's data, given the path after FROM, or nothing for STDIN. */
export type DataSource = (path: string | undefined) => CopyData;

export function readCopy(copy: CopyStmt, dataOf: DataSource): TraceStatement {
  if (!copy.is_from) refuse('COPY TO');
  if (copy.is_program) refuse('COPY FROM PROGRAM');
  const table = readTableName(copy.relation);
  const columns = copy.attlist && readWords(copy.attlist);
  let options: CopyOptions = {};
  for (const [name, option] of optionsOf(copy.options)) {
    options = { ...options, ...readOption(name, option) };
  }
  const where = copy.whereClause && readExpression(copy.whereClause);
  const data = dataOf(copy.filename);
  return {
    kind: 'copy',
    table,
    ...(columns && { columns }),
    options,
    ...(where && { where }),
    data,
  };
}

function readOption(name: string, option: DefElem): CopyOptions {
  const text = (): string => textOf('COPY', option);
  const refuseValue = (): never => refuse(`COPY with ${name.toUpperCase()} ${text()}`);
  switch (name) {
    case 'freeze':
    case 'header':
      return isOn('COPY', option) ? { [name]: true } : {};
    case 'delimiter':
    case 'null':
    case 'quote':
    case 'escape':
      return { [name]: text() };
    case 'format':
      if (text() === 'csv') return { csv: true };
      return text() === 'text' ? {} : refuseValue();
    case 'encoding':
      return /^utf-?8$/i.test(text()) ? {} : refuseValue();
    default:
      return refuse(`COPY with ${name.toUpperCase()}`);
  }
}
