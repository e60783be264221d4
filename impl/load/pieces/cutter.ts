import type { RowSource } from '../../query/source.js';
import type { Slot } from './board.js';

/** The loader's side of one kind of input. It takes the pieces back in the order that it cut them. */
export interface Cutter {
  /** Puts the next piece in the slot. False if there is none. */
  cut(slot: Slot): boolean;
  /** Whether a piece that was made by itself reads the same after those before it. */
  accepts(slot: Slot): boolean;
  /** The piece's rows, read the ordinary way. They are to be used up before the next piece. */
  reread(slot: Slot): RowSource;
  close(): void;
}

/** A maker's side: `rows` yields those of the piece that `start` has last been given. */
export interface PieceReader {
  readonly rows: RowSource;
  start(slot: Slot): void;
  /** Whether the rows have accounted for the whole piece. */
  finish(slot: Slot): boolean;
}

/** The piece needs what only the loader has. */
export class Declined extends Error {}
