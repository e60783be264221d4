import { type Table, leavesOf } from '../traces/binder/catalog.js';
import { Unsupported } from '../traces/errors.js';
import type { Environment, RowCount } from '../traces/expressions/scalar.js';
import type { Int, Row, Value } from '../traces/values/value.js';
import type { Database } from './database.js';
import type { Notes } from './notes.js';
import { queryRows } from './query.js';
import { type Positions, type Sequence, nextValue } from './sequences.js';

const MAX_TRIGGER_DEPTH = 64;

/** What a trigger's body can see of the statement that fired it. */
export interface Firing {
  readonly newRow: Row;
  readonly transition: readonly Row[];
  readonly depth: number;
}

/** One running statement: the user's own, or one in a trigger's body. */
export class Execution implements Environment {
  /** The statement's queries read this, so they do not see what it inserts. */
  readonly snapshot: Database;
  /** The rows that it stored, in order, whose AFTER triggers are still to fire. */
  readonly inserted: { readonly leaf: Table; readonly row: Row }[] = [];
  private readonly drawn = new Map<Sequence, Int>();

  constructor(
    readonly db: Database,
    readonly positions: Positions,
    readonly notes: Notes,
    readonly firing: Firing = { newRow: [], transition: [], depth: 0 },
  ) {
    this.snapshot = db.copy();
  }

  get newRow(): Row {
    return this.firing.newRow;
  }

  /** A statement in the body of a trigger that this one fired. */
  inner(newRow: Row, transition: readonly Row[]): Execution {
    const depth = this.firing.depth + 1;
    if (depth > MAX_TRIGGER_DEPTH)
      throw new Unsupported(`nesting triggers over ${MAX_TRIGGER_DEPTH} deep`);
    return new Execution(this.db, this.positions, this.notes, { newRow, transition, depth });
  }

  nextval(name: string): Int {
    const sequence = this.db.sequences.get(name)!;
    const value = nextValue(this.positions, sequence);
    this.drawn.set(sequence, value);
    this.notes.drew();
    return value;
  }

  countRows({ query, volatile }: RowCount): Value {
    if (query.from.kind === 'table' && (volatile || this.firing.depth > 0)) {
      this.notes.counted(leavesOf(this.db.catalog, query.from.table));
    }
    const source = volatile ? this.db : this.snapshot;
    // A trigger may count once for each row, so the plain case does not read them all.
    if (query.from.kind === 'table' && query.where === undefined) {
      return leavesOf(source.catalog, query.from.table).reduce(
        (sum, leaf) => sum + source.storage(leaf).rows.length,
        0,
      );
    }
    return queryRows(
      volatile ? new Execution(this.db, this.positions, this.notes) : this,
      query,
    )[0]![0]![0]!;
  }

  append(leaf: Table, row: Row, freeze: boolean): void {
    this.db.append(leaf, row, freeze);
    this.inserted.push({ leaf, row });
    this.notes.stored(leaf, row);
    for (const [sequence, value] of this.drawn) {
      if (!leaf.unlogged && row.includes(value)) this.db.stored.set(sequence, value);
    }
  }
}
