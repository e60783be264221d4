import type { TupleRun } from '../tuple/run.js';
import type { Leaf } from './leaf.js';
import type { Writer } from './writer.js';

/** One heap insert and one WAL record a row. Nothing is held back. */
export class SingleWriter implements Writer {
  write(leaf: Leaf, run: TupleRun, index: number): void {
    leaf.insert(run.bytes, run.offsets[index]!, run.lengths[index]!);
  }

  flush(): void {}
}
