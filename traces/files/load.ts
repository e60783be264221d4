import { isUtf8 } from 'node:buffer';
import { extname } from 'node:path';
import { InputError } from '../errors.js';
import type { Trace } from '../language/trace.js';
import { validUtf8End } from '../values/characters.js';
import { readInput } from './input.js';
import { parseJsonTrace } from './json.js';

export interface LoadedTrace {
  readonly trace: Trace;
  /** Where an operation stands, for messages: `file:line` or `file: operations[3]`. */
  readonly placeOf: (index: number) => string;
}

/** Reads a trace in either form. Whatever is wrong with the file becomes one `InputError`. */
export async function loadTrace(path: string): Promise<LoadedTrace> {
  const bytes = readInput(path);
  if (isJson(path, bytes)) {
    const trace = parseJsonTrace(decode(bytes, path), path);
    return { trace, placeOf: (index) => `${path}: operations[${index}]` };
  }
  // PostgreSQL's parser takes a while to load, and only scripts need it.
  const { readScript } = await import('../sql/read.js');
  const { trace, lines } = await readScript(bytes, path);
  return { trace, placeOf: (index) => `${path}:${lines[index]}` };
}

/** A pipe has no extension, but no script starts with a brace. */
function isJson(path: string, bytes: Buffer): boolean {
  return extname(path).toLowerCase() === '.json' || /^\s*\{/.test(bytes.toString('utf8', 0, 1024));
}

function decode(bytes: Buffer, path: string): string {
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes);
  const valid = bytes.toString('latin1', 0, validUtf8End(bytes, 0, bytes.length));
  throw new InputError(`${path}:${valid.split('\n').length}: the text is not UTF-8`);
}
