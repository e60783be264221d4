/** The `-- @` comments, which say what SQL cannot. */
import { isLeft } from 'fp-ts/lib/Either.js';
import { codecProblem, versionProblem } from '../../files/problem.js';
import type { Operation } from '../../language/operation.js';
import { Settings } from '../../language/settings.js';
import { ScriptFault } from './fault.js';
import { refuse } from './nodes.js';

export function checkVersion(args: string, line: number): void {
  const problem = versionProblem(numberOrText(args));
  if (problem !== undefined) throw new ScriptFault(line, problem);
}

/** Spaces and quotes are optional, as in postgresql.conf. */
export function readSetting(args: string, line: number): Settings {
  const [, name, , value] = /^([\w.]+)\s*=\s*(['"]?)(.*)\2$/.exec(args) ?? [];
  if (name === undefined || value === undefined) {
    throw new ScriptFault(line, 'expected -- @set name=value');
  }
  const result = Settings.decode({ [name.toLowerCase()]: numberOrText(value.toLowerCase()) });
  if (!isLeft(result)) return result.right;
  if (result.left.some(({ message }) => message === 'unknown field')) refuse(`the setting ${name}`);
  throw new ScriptFault(line, codecProblem(result.left));
}

export function readCrash(args: string, line: number): Operation {
  if (args === '') return { kind: 'crash' };
  const seed = /^diskSeed\s*=\s*(\d+)$/i.exec(args)?.[1];
  if (seed === undefined) throw new ScriptFault(line, 'expected -- @crash or -- @crash diskSeed=N');
  return { kind: 'crash', diskSeed: Number(seed) };
}

export function readConnection(args: string, line: number): Operation {
  if (!/^\d+$/.test(args)) throw new ScriptFault(line, 'expected -- @connection N');
  return { kind: 'connection', id: Number(args) };
}

function numberOrText(text: string): number | string {
  return /^\d+$/.test(text) ? Number(text) : text;
}
