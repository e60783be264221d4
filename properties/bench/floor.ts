import { closeSync, fdatasyncSync, openSync, rmSync, writeFileSync } from 'node:fs';

const BLOCK = Buffer.alloc(2 ** 20, 'floor');

/** The seconds that it takes just to write so many bytes to a new file, and to sync it once. */
export function timeFloor(path: string, bytes: number): number {
  const startMs = performance.now();
  const file = openSync(path, 'wx');
  try {
    for (let left = bytes; left > 0; left -= BLOCK.length)
      writeFileSync(file, BLOCK.subarray(0, left));
    fdatasyncSync(file);
    return (performance.now() - startMs) / 1000;
  } finally {
    closeSync(file);
    rmSync(path);
  }
}
