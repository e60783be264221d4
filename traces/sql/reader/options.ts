/** The `name value` lists of COPY, VACUUM, CREATE FUNCTION and WITH (…). */
import type { DefElem, Node } from 'libpg-query';
import { open, refuse } from './nodes.js';

/** Yields one at a time, so that a refusal points at the option being read. */
export function* optionsOf(nodes: readonly Node[] = []): Generator<[string, DefElem]> {
  const given = new Set<string>();
  for (const node of nodes) {
    const option = open(node, 'DefElem');
    const name = [option.defnamespace, option.defname].filter(Boolean).join('.');
    if (given.has(name)) refuse(`a second ${name.toUpperCase()} option`);
    given.add(name);
    yield [name, option];
  }
}

/** `owner` names the statement in a refusal. */
export function textOf(owner: string, { defname = '', arg }: DefElem): string {
  if (arg && 'String' in arg) return arg.String.sval ?? '';
  if (arg && 'Integer' in arg) return String(arg.Integer.ival ?? 0);
  if (arg && 'Boolean' in arg) return String(arg.Boolean.boolval ?? false);
  return refuse(`${owner} with ${defname.toUpperCase()} but no string after it`);
}

export function isOn(owner: string, option: DefElem): boolean {
  if (option.arg === undefined) return true;
  const text = textOf(owner, option);
  const [off, on] = 'Integer' in option.arg ? [/^0$/, /^1$/] : [/^(false|off)$/i, /^(true|on)$/i];
  if (on.test(text) || off.test(text)) return on.test(text);
  return refuse(`${owner} with ${option.defname?.toUpperCase()} ${text}`);
}

/** The one storage parameter in the language. */
export function readFillfactor(nodes: readonly Node[] | undefined): number | undefined {
  let fillfactor: number | undefined;
  for (const [name, { arg }] of optionsOf(nodes)) {
    if (name !== 'fillfactor') refuse(`the storage parameter ${name}`);
    const quoted = arg && 'String' in arg ? arg.String.sval : undefined;
    const text = arg && 'Integer' in arg ? String(arg.Integer.ival ?? 0) : (quoted ?? '');
    // A server reads a quoted number with a leading zero as octal.
    if (!/^(0|[1-9]\d*)$/.test(text)) refuse('a fillfactor that is not a whole number');
    fillfactor = Number(text);
  }
  return fillfactor;
}
