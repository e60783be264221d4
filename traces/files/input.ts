import { readFileSync } from 'node:fs';
import { InputError } from '../errors.js';

export function readInput(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    // Node words it as "ENOENT: no such file or directory, open 'path'".
    const reason = /^E[A-Z]+: ([^,]+)/.exec(error.message)?.[1] ?? error.message;
    throw new InputError(`${path}: cannot be read: ${reason}`);
  }
}
