/** All that it takes to turn a load's input into tuples, as plain data that a thread can be sent. */
import { type Catalog, type Table, hasStorage, leavesOf } from '../../../traces/binder/catalog.js';
import type { Load } from '../../../traces/binder/plan.js';
import { type Query, needOnlyRow } from '../../../traces/expressions/scalar.js';
import type { CopyLayout } from '../../copy/rows.js';
import type { RowSource } from '../../query/source.js';
import { rowScalars } from '../plan.js';
import type { Slot } from './ring.js';

export interface CopyInput extends CopyLayout {
  readonly kind: 'copy';
}

export interface ScanInput {
  readonly kind: 'scan';
  readonly query: Query;
  readonly table: Table;
  readonly leaves: readonly Table[];
}

export interface PieceSpec extends Pick<Load, 'table' | 'columns' | 'where'> {
  readonly input: CopyInput | ScanInput;
}

/** Gives nothing unless each row follows from its own input alone. */
export function specFor(catalog: Catalog, load: Load): PieceSpec | undefined {
  const { table, columns, where } = load;
  const input = inputOf(catalog, load);
  if (input === undefined) return undefined;
  return needOnlyRow(rowScalars(load)) ? { table, columns, where, input } : undefined;
}

function inputOf(catalog: Catalog, { source }: Load): PieceSpec['input'] | undefined {
  if (source.kind === 'values') return undefined;
  if (source.kind === 'copy') return { kind: 'copy', format: source.format, fields: source.fields };
  const { query } = source;
  const { from, aggregates, orderBy, limit } = query;
  const needsAllRows = aggregates.length > 0 || orderBy.length > 0 || limit !== undefined;
  if (from.kind !== 'table' || needsAllRows) return undefined;
  const leaves = leavesOf(catalog, from.table);
  return leaves.every(hasStorage) ? { kind: 'scan', query, table: from.table, leaves } : undefined;
}

/** The loader's side of one kind of input. It takes the pieces back in the order that it cut them. */
export interface Cutter {
  /** Puts the next piece in the slot. False if there is none. */
  cut(slot: Slot): boolean;
  /** Moves past a piece that was made by itself, if it reads the same after those before it. */
  accept(slot: Slot): boolean;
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

export function decline(): never {
  throw new Declined();
}
