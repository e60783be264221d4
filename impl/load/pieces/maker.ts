/** From a piece of input to its tuples. This is a pure function, so any thread may run it. */
import { threadId } from 'node:worker_threads';
import { NO_DATABASE } from '../../../traces/expressions/compile.js';
import { DamageError } from '../../disk/disk.js';
import type { RowSource } from '../../query/source.js';
import { attributesOf } from '../../tuple/attribute.js';
import { TupleBuilder } from '../../tuple/builder.js';
import { Arena, TupleList, TupleRun } from '../../tuple/run.js';
import { produceRun, tableRows } from '../input.js';
import { CopyPieceReader } from './copy-pieces.js';
import { FIGURE, type Ring, type Slot } from './ring.js';
import { ScanPieceReader } from './scan-pieces.js';
import { Declined, type PieceReader, type PieceSpec } from './spec.js';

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
    const run = new TupleRun(new Arena(slot.output), new TupleList(slot.offsets, slot.lengths));
    reader.start(slot);
    if (!rows.refill()) return false;
    if (produceRun(rows, builder, run, slot.output.length) !== 'drained') return false;
    if (!reader.finish(slot) || run.arena.bytes !== slot.output) return false;
    slot.figures[FIGURE.tuples] = run.count;
    slot.figures[FIGURE.thread] = threadId;
    return true;
  }
}
