import { closeSync, fdatasyncSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { FileDisk } from '../../impl/disk/file-disk.js';

const BLOCK = Buffer.alloc(2 ** 20, 'floor');

/** The seconds that it takes just to write so many bytes to a new file and sync it, in the quicker of two ways. */
export function timeFloor(path: string, bytes: number): number {
  const blocks = Array.from({ length: Math.ceil(bytes / BLOCK.length) }, (_, at) =>
    BLOCK.subarray(0, bytes - at * BLOCK.length),
  );
  const times = [throughCache, asTheEngineDoes].map((write) => {
    const startMs = performance.now();
    write(path, blocks);
    const seconds = (performance.now() - startMs) / 1000;
    rmSync(path);
    return seconds;
  });
  return Math.min(...times);
}

function throughCache(path: string, blocks: readonly Buffer[]): void {
  const file = openSync(path, 'wx');
  try {
    for (const block of blocks) writeFileSync(file, block);
    fdatasyncSync(file);
  } finally {
    closeSync(file);
  }
}

function asTheEngineDoes(path: string, blocks: readonly Buffer[]): void {
  const disk = new FileDisk(dirname(path));
  const name = basename(path);
  try {
    disk.create(name);
    disk.write(name, 0, blocks);
    disk.sync(name);
  } finally {
    disk.close();
  }
}
