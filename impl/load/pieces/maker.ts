/** From a piece of input to its tuples. This is a pure function, so any thread may run it. */
import { threadId } from 'node:worker_threads';
import { NO_DATABASE } from '../../../traces/expressions/compile.js';
import { DamageError } from '../../disk/disk.js';
import type { RowSource } from '../../query/source.js';
import { attributesOf } from '../../tuple/attribute.js';
import { TupleBuilder } from '../../tuple/builder.js';
import { TupleRun } from '../../tuple/run.js';
import { produceRun, tableRows } from '../input.js';
import { CopyPieceReader } from './copy-pieces.js';
import { FIGURE, type Ring, type Slot } from './ring.js';
import { ScanPieceReader } from './scan-pieces.js';
import { Declined, type PieceReader, type PieceSpec } from './spec.js';

/** One serves every load of a thread, since new memory is slow to touch. */
const run = new TupleRun();

export class Maker {
  private readonly reader: PieceReader;
  private readonly rows: RowSource;
  private readonly builder: TupleBuilder;

  constructor(
    private readonly ring: Ring,
    spec: PieceSpec,
  ) {
    const { input } = spec;
    this.reader =
      input.kind === 'copy'
        ? new CopyPieceReader(input)
        : new ScanPieceReader(input, ring.pieceBytes);
    this.rows = tableRows(this.reader.rows, spec, NO_DATABASE);
    this.builder = new TupleBuilder(attributesOf(spec.table));
  }

  /** Settles a slot that this thread has claimed, whatever happens. */
  serve(slot: number): void {
    let isMade = false;
    try {
      isMade = this.make(this.ring.slots[slot]!);
    } catch (error) {
      if (!(error instanceof Declined || error instanceof DamageError)) throw error;
    } finally {
      this.ring.settle(slot, isMade);
    }
  }

  /** False if a row fails, or the tuples outgrow the slot. */
  private make(slot: Slot): boolean {
    const { reader, rows, builder } = this;
    reader.start(slot);
    if (!rows.refill()) return false;
    if (produceRun(rows, builder, run, slot.output.length) !== 'drained') return false;
    if (!reader.finish(slot)) return false;

    const { bytes, offsets, lengths, count } = run.tuples;
    bytes.copy(slot.output, 0, 0, run.arena.usedBytes);
    slot.offsets.set(offsets.subarray(0, count));
    slot.lengths.set(lengths.subarray(0, count));
    slot.figures[FIGURE.tuples] = count;
    slot.figures[FIGURE.thread] = threadId;
    return true;
  }
}
