/**
 * A large load is cut into pieces, whose tuples other threads can make while this one stores them.
 *
 *   cut --> | 7 | 8 | 9 | 10 | … --any thread makes tuples--> the loader takes them in order
 *
 * A maker only ever succeeds or declines. For a bad row, a value out of line or a cut in mid-line,
 * the loader reads the piece again the ordinary way. So every error arises on this thread and in its
 * turn, and no byte that reaches the disk depends on who made a piece, or when.
 */
import assert from 'node:assert/strict';
import { threadId } from 'node:worker_threads';
import { leavesOf } from '../../../traces/binder/catalog.js';
import type { Load } from '../../../traces/binder/plan.js';
import { sizeOfData } from '../../copy/chunks.js';
import type { RowSource } from '../../query/source.js';
import type { Statement } from '../../query/statement.js';
import type { TupleBatch } from '../../storage/api.js';
import { targetRows } from '../input.js';
import { Board, FIGURE, SLOTS } from './board.js';
import { CopyCutter } from './copy-pieces.js';
import type { Cutter } from './cutter.js';
import { callHelpers } from './helpers.js';
import { Maker } from './maker.js';
import { type Recipe, recipeFor } from './recipe.js';
import { ScanCutter } from './scan-pieces.js';

export interface PieceOptions {
  /** The loader's own included. With one, no load is cut. */
  readonly threads: number;
  readonly pieceBytes: number;
  /** The least input for which helpers are called. */
  readonly helperBytes: number;
}

export interface PieceCounts {
  made: number;
  /** Of those that were made. This alone depends on timing. */
  byHelpers: number;
  reread: number;
}

export interface Consumer {
  loadRun(tuples: TupleBatch): void;
  loadRows(rows: RowSource): void;
}

/** A shorter load would be over before a helper had its first piece. */
const MIN_PIECES = 4;

let jobs = 0;
/** Shared memory is freed only when every thread has collected it, so it is reused. */
let spareBoard: Board | undefined;

export class Pieces {
  readonly counts: PieceCounts = { made: 0, byHelpers: 0, reread: 0 };

  private constructor(
    private readonly statement: Statement,
    private readonly load: Load,
    private readonly recipe: Recipe,
    private readonly pieceBytes: number,
    private readonly helpers: number,
  ) {}

  /** Gives nothing for a load that cannot be cut, or is not worth it. */
  static of(statement: Statement, load: Load, options: PieceOptions): Pieces | undefined {
    const { threads, pieceBytes, helperBytes } = options;
    if (threads === 1) return undefined;
    const bytes = inputBytes(statement, load);
    if (bytes < MIN_PIECES * pieceBytes) return undefined;
    const recipe = recipeFor(statement.work.catalog, load);
    const helpers = bytes < helperBytes ? 0 : threads - 1;
    return recipe && new Pieces(statement, load, recipe, pieceBytes, helpers);
  }

  feed(consumer: Consumer): void {
    const { recipe, pieceBytes } = this;
    const cutter = this.openCutter();
    const board = spareBoard?.pieceBytes === pieceBytes ? spareBoard : new Board(pieceBytes);
    // A load in a trigger's body needs a board of its own.
    spareBoard = undefined;
    const job = ++jobs;
    board.open(job);
    try {
      callHelpers(this.helpers, { job, pieceBytes, memory: board.memory, recipe });
      this.run(board, job, cutter, consumer);
    } finally {
      cutter.close();
      board.close(job);
      spareBoard = board;
    }
  }

  private run(board: Board, job: number, cutter: Cutter, consumer: Consumer): void {
    const { counts } = this;
    const maker = new Maker(board, this.recipe);
    let offered = 0;
    for (let taken = 0; ; taken++) {
      while (offered < taken + SLOTS && cutter.cut(board.slots[offered % SLOTS]!)) {
        board.offer(offered++ % SLOTS, job);
      }
      if (taken === offered) return;

      const head = taken % SLOTS;
      while (board.verdictOn(head) === undefined) {
        const claimed = board.claim(job);
        if (claimed === undefined) board.awaitClaimant(head);
        else maker.serve(claimed);
      }
      const slot = board.slots[head]!;
      if (board.verdictOn(head) === true && cutter.accepts(slot)) {
        const { output: bytes, offsets, lengths, figures } = slot;
        counts.made++;
        if (figures[FIGURE.thread] !== threadId) counts.byHelpers++;
        consumer.loadRun({ bytes, offsets, lengths, count: figures[FIGURE.tuples]! });
      } else {
        counts.reread++;
        consumer.loadRows(targetRows(cutter.reread(slot), this.recipe, this.statement));
      }
      board.release(head);
    }
  }

  private openCutter(): Cutter {
    const { statement, pieceBytes } = this;
    const { source } = this.load;
    const { input } = this.recipe;
    if (input.kind === 'scan') return new ScanCutter(input, statement, pieceBytes);
    assert(source.kind === 'copy', "a recipe has its load's kind of input");
    return new CopyCutter(input, source.data, pieceBytes);
  }
}

function inputBytes({ work }: Statement, { source }: Load): number {
  if (source.kind === 'copy') return sizeOfData(source.data);
  const from = source.kind === 'query' ? source.query.from : undefined;
  if (from?.kind !== 'table') return 0;
  return leavesOf(work.catalog, from.table).reduce((sum, leaf) => sum + work.bytesOf(leaf), 0);
}
