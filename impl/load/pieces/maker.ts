/** From a piece of input to its tuples. This is a pure function, so any thread may run it. */
import { threadId } from 'node:worker_threads';
import { NO_DATABASE } from '../../../traces/expressions/compile.js';
import { DamageError } from '../../disk/damage.js';
import type { RowSource } from '../../query/source.js';
import { attributesOf } from '../../tuple/attribute.js';
import { TupleBuilder } from '../../tuple/builder.js';
import { TupleRun } from '../../tuple/run.js';
import { targetRows } from '../input.js';
import { produceRun } from '../produce.js';
import { type Board, FIGURE, type Slot } from './board.js';
import { CopyPieceReader } from './copy-pieces.js';
import { Declined, type PieceReader } from './cutter.js';
import type { Recipe } from './recipe.js';
import { ScanPieceReader } from './scan-pieces.js';

export class Maker {
  private readonly reader: PieceReader;
  private readonly rows: RowSource;
  private readonly builder: TupleBuilder;
  private readonly run = new TupleRun();

  constructor(
    private readonly board: Board,
    recipe: Recipe,
  ) {
    const { input } = recipe;
    this.reader =
      input.kind === 'copy'
        ? new CopyPieceReader(input)
        : new ScanPieceReader(input, board.pieceBytes);
    this.rows = targetRows(this.reader.rows, recipe, NO_DATABASE);
    this.builder = new TupleBuilder(attributesOf(recipe.table));
  }

  /** Settles a slot that this thread has claimed, whatever happens. */
  serve(slot: number): void {
    let isMade = false;
    try {
      isMade = this.make(this.board.slots[slot]!);
    } catch (error) {
      if (!(error instanceof Declined || error instanceof DamageError)) throw error;
    } finally {
      this.board.settle(slot, isMade);
    }
  }

  /** False if a row fails, or the tuples outgrow the slot. */
  private make(slot: Slot): boolean {
    const { reader, rows, builder, run } = this;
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
