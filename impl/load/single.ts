import type { TupleBatch } from '../storage/api.js';
import type { Leaf } from './leaf.js';
import type { Writer } from './writer.js';

/** One heap insert and one WAL record a row. Nothing is held back. */
export class SingleWriter implements Writer {
  write(leaf: Leaf, run: TupleBatch, first: number, end: number): void {
    const { bytes, offsets, lengths } = run;
    for (let i = first; i < end; i++) leaf.insert(bytes, offsets[i]!, lengths[i]!);
  }

  endRun(): void {}

  flush(): void {}
}
