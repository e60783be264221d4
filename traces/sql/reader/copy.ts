import type { CopyStmt, DefElem, Node } from 'libpg-query';
import type { CopyData, CopyOptions } from '../../language/copy.js';
import type { Statement } from '../../language/operation.js';
import { open, readTableName, readWords, refuse } from './nodes.js';

/** Finds a COPY's data, given the path after FROM, or nothing for STDIN. */
export type DataSource = (path: string | undefined) => CopyData;

export function readCopy(copy: CopyStmt, dataOf: DataSource): Statement {
  if (!copy.is_from) refuse('COPY TO');
  if (copy.is_program) refuse('COPY FROM PROGRAM');
  const table = readTableName(copy.relation);
  const columns = copy.attlist && readWords(copy.attlist);
  const options = readOptions(copy.options ?? []);
  return { kind: 'copy', table, ...(columns && { columns }), options, data: dataOf(copy.filename) };
}

function readOptions(nodes: readonly Node[]): CopyOptions {
  const given = new Set<string>();
  let options: CopyOptions = {};
  for (const node of nodes) {
    const option = open(node, 'DefElem');
    const name = option.defname ?? '';
    if (given.has(name)) refuse(`a second ${name.toUpperCase()} option`);
    given.add(name);
    options = { ...options, ...readOption(name, option) };
  }
  return options;
}

function readOption(name: string, option: DefElem): CopyOptions {
  const refuseValue = (): never => refuse(`COPY with ${name.toUpperCase()} ${textOf(option)}`);
  switch (name) {
    case 'freeze':
      return isOn(option) ? { freeze: true } : {};
    case 'delimiter':
      return { delimiter: textOf(option) };
    case 'null':
      return { null: textOf(option) };
    case 'format':
      return textOf(option) === 'text' ? {} : refuseValue();
    case 'encoding':
      return /^utf-?8$/i.test(textOf(option)) ? {} : refuseValue();
    case 'header':
      return isOn(option) ? refuse('COPY with HEADER') : {};
    default:
      return refuse(`COPY with ${name.toUpperCase()}`);
  }
}

function textOf({ defname = '', arg }: DefElem): string {
  if (arg && 'String' in arg) return arg.String.sval ?? '';
  if (arg && 'Integer' in arg) return String(arg.Integer.ival ?? 0);
  if (arg && 'Boolean' in arg) return String(arg.Boolean.boolval ?? false);
  return refuse(`COPY with ${defname.toUpperCase()} but no string after it`);
}

function isOn(option: DefElem): boolean {
  if (option.arg === undefined) return true;
  const text = textOf(option);
  const [off, on] = 'Integer' in option.arg ? [/^0$/, /^1$/] : [/^(false|off)$/i, /^(true|on)$/i];
  if (!on.test(text) && !off.test(text))
    refuse(`COPY with ${option.defname?.toUpperCase()} ${text}`);
  return on.test(text);
}
