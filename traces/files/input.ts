import { closeSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs';
import { InputError } from '../errors.js';

/** Half of the longest string that Node can hold, since escapes make a saved trace longer. */
const MAX_FILE_BYTES = 2 ** 28;

const CHUNK_BYTES = 2 ** 16;

export function readInput(path: string): Buffer {
  try {
    return readWithinLimit(path);
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    // Node words it as "ENOENT: no such file or directory, open 'path'".
    const reason = /^E[A-Z]+: ([^,]+)/.exec(error.message)?.[1] ?? error.message;
    throw new InputError(`${path}: cannot be read: ${reason}`);
  }
}

function readWithinLimit(path: string): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const stats = fstatSync(descriptor);
    limitBytes(stats.size);
    return stats.isFile() ? readFileSync(descriptor) : readStream(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** A pipe has no size to check beforehand, and may never end. */
function readStream(descriptor: number): Buffer {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  const parts: Buffer[] = [];
  let totalBytes = 0;
  for (let bytes: number; (bytes = readSync(descriptor, chunk)) > 0;) {
    totalBytes += bytes;
    limitBytes(totalBytes);
    parts.push(Buffer.from(chunk.subarray(0, bytes)));
  }
  return Buffer.concat(parts);
}

function limitBytes(bytes: number): void {
  if (bytes > MAX_FILE_BYTES)
    throw new Error(`it is over the limit of ${MAX_FILE_BYTES / 2 ** 20} MiB`);
}
