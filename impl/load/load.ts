/**
 * Every INSERT, COPY and CREATE TABLE AS is the same pipeline. Rows become tuples early, and from
 * then on only the columns that routing, a check or an index reads are ever decoded.
 *
 *   source -> columns -> tuples  |  route -> constraints -> writer -> heap -> indexes
 *   a run at a time, with no I/O |  in row order            may hold tuples back
 *
 * Errors come in row order, with one exception: a duplicate key is found when its tuple leaves the
 * writer, so it loses to the error of a later row that arrives while it is still held back.
 */
import type { Table } from '../../traces/binder/catalog.js';
import type { Load } from '../../traces/binder/plan.js';
import { SqlError, Unsupported } from '../../traces/errors.js';
import type { Strategy } from '../../traces/language/settings.js';
import { project } from '../query/projection.js';
import type { RowSource } from '../query/source.js';
import { MAX_TUPLE_BYTES } from '../storage/api.js';
import { attributesOf } from '../tuple/attribute.js';
import { TupleBuilder } from '../tuple/builder.js';
import { TupleRun } from '../tuple/run.js';
import { oversizeError } from '../tuple/toast.js';
import type { Work } from '../work.js';
import { withSourceRows } from './input.js';
import { Leaf } from './leaf.js';
import { type RunEnd, produceRun } from './produce.js';
import { LeafTally, type LoadListener } from './report.js';
import { PartitionBounds, Router } from './router.js';
import { openWriter, reasonForSingle } from './strategy.js';
import type { BatchLimits, Writer } from './writer.js';

export interface LoadOptions extends BatchLimits {
  readonly strategy: Strategy;
  readonly chunkBytes: number;
  readonly listener: LoadListener | undefined;
}

const FULL_PAGES = 100;

/** Returns the number of rows loaded. */
export function runLoad(work: Work, load: Load, options: LoadOptions): number {
  if (load.freeze && !work.hasNewStorage(load.table)) throw new SqlError('notInPrerequisiteState');

  const reason = options.strategy === 'single' ? undefined : reasonForSingle(load);
  const strategy = reason === undefined ? options.strategy : 'single';
  const loader = new Loader(work, load, options, openWriter(strategy, options));
  let failed = true;
  try {
    withSourceRows(work, load.source, options.chunkBytes, (rows) => {
      loader.loadAll(project(rows, load.columns));
    });
    failed = false;
    return loader.rowCount;
  } finally {
    options.listener?.({
      statement: load.statement,
      table: load.table.name,
      strategy,
      reason,
      failed,
      leaves: loader.leaves
        .flatMap(({ tally }) => tally?.report() ?? [])
        .filter(({ pages }) => pages > 0),
    });
  }
}

class Loader {
  rowCount = 0;
  readonly leaves: Leaf[] = [];
  private readonly router: Router<Leaf>;
  /** Routing vouches for the bounds below the target. These are the target's own. */
  private readonly boundsBeforeRouting: PartitionBounds | undefined;
  private readonly boundsAfterChecks: PartitionBounds | undefined;

  constructor(
    private readonly work: Work,
    private readonly load: Load,
    private readonly options: LoadOptions,
    private readonly writer: Writer,
  ) {
    const { table } = load;
    this.router = new Router(work.catalog, table, (leaf) => this.openLeaf(leaf));
    const bounds = table.partitionOf && new PartitionBounds(work.catalog, table);
    this.boundsBeforeRouting = table.partitionBy === undefined ? undefined : bounds;
    this.boundsAfterChecks = table.partitionBy === undefined ? bounds : undefined;
  }

  loadAll(rows: RowSource): void {
    const builder = new TupleBuilder(attributesOf(this.load.table));
    const run = new TupleRun();
    while (rows.refill()) {
      let end: RunEnd;
      do {
        end = produceRun(rows, builder, run);
        this.loadRun(run);
        if (end instanceof Error) throw end;
      } while (end === 'full');
    }
    // The last batch is rarely a full one.
    this.writer.flush();
  }

  /** Neighbouring tuples for one leaf go to the writer together, to be copied in one piece. */
  private loadRun(run: TupleRun): void {
    const { bytes, offsets, lengths, count } = run.tuples;
    let leaf: Leaf | undefined;
    let first = 0;
    for (let i = 0; i < count; i++) {
      let destination: Leaf;
      try {
        destination = this.admit(bytes, offsets[i]!, lengths[i]!);
      } catch (error) {
        if (!(error instanceof SqlError || error instanceof Unsupported)) throw error;
        // The rows before this one have their turn first, and may fail first.
        if (leaf !== undefined) this.writer.write(leaf, run, first, i);
        throw error;
      }
      if (destination === leaf) continue;
      if (leaf !== undefined) this.writer.write(leaf, run, first, i);
      leaf = destination;
      first = i;
    }
    if (leaf !== undefined) this.writer.write(leaf, run, first, count);
    this.rowCount += count;
  }

  /** Everything that one row must pass by itself. Returns the row's leaf. */
  private admit(bytes: Buffer, tuple: number, length: number): Leaf {
    this.boundsBeforeRouting?.check(bytes, tuple);
    const leaf = this.router.route(bytes, tuple);
    leaf.constraints.check(bytes, tuple);
    this.boundsAfterChecks?.check(bytes, tuple);
    if (length > MAX_TUPLE_BYTES) throw oversizeError(attributesOf(leaf.table), bytes, tuple);
    return leaf;
  }

  private openLeaf(table: Table): Leaf {
    const { work, load } = this;
    const indexes = work.indexesOf(table);
    const heap = work.inserter(table, {
      frozen: load.freeze,
      fillfactor: FULL_PAGES,
      // As in PostgreSQL, a bulk load into this transaction's own storage seeks no free space.
      appendOnly: load.statement !== 'insert' && work.hasUncommittedStorage(table),
    });
    const tally = this.options.listener && new LeafTally(table.name);
    const leaf = new Leaf(table, this.leaves.length, heap, indexes, tally);
    this.leaves.push(leaf);
    return leaf;
  }
}
