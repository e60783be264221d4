import { readFileSync, statSync } from 'node:fs';
import { InputError } from '../errors.js';

/** Half of the longest string that Node can hold, since escapes make a saved trace longer. */
const MAX_FILE_BYTES = 2 ** 28;

export function readInput(path: string): Buffer {
  try {
    if (statSync(path).size > MAX_FILE_BYTES)
      throw new Error(`it is over the limit of ${MAX_FILE_BYTES / 2 ** 20} MiB`);
    return readFileSync(path);
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    // Node words it as "ENOENT: no such file or directory, open 'path'".
    const reason = /^E[A-Z]+: ([^,]+)/.exec(error.message)?.[1] ?? error.message;
    throw new InputError(`${path}: cannot be read: ${reason}`);
  }
}
