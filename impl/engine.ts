/**
 * The engine, as one connection sees it. The binder turns a command into steps; this file runs them
 * and keeps PostgreSQL's rules for transaction blocks.
 *
 *            BEGIN          error
 *   idle  ---------> open --------> failed       A failed block has already been rolled back.
 *     ^               |               |          It only waits to be ended.
 *     +---------------+---------------+  COMMIT or ROLLBACK
 */
import { bind } from '../traces/binder/bind.js';
import { type Table, leavesOf } from '../traces/binder/catalog.js';
import type { Step } from '../traces/binder/plan.js';
import { InputError, SqlError, Unsupported } from '../traces/errors.js';
import type { Command, Statement } from '../traces/language/operation.js';
import { DONE, type Outcome, outcomeOfError } from '../traces/language/outcome.js';
import { DEFAULT_SETTINGS, type Settings } from '../traces/language/settings.js';
import type { Disk } from './disk/disk.js';
import { IndexCache } from './load/indexes.js';
import { type LoadOptions, runLoad } from './load/load.js';
import type { LoadListener } from './load/report.js';
import { PartitionBounds } from './load/router.js';
import { selectRows } from './query/query.js';
import { type Schema, readSchema } from './schema.js';
import type { Store } from './storage/api.js';
import { openStore } from './storage/store.js';
import { Work } from './work.js';

export class Engine {
  private committed: Schema;
  private readonly indexes = new IndexCache();
  private block: 'idle' | Work | 'failed' = 'idle';

  private constructor(
    private readonly store: Store,
    private readonly loadOptions: LoadOptions,
  ) {
    this.committed = readSchema(store.entries);
  }

  /** Recovers what the disk holds, or starts an empty database on an empty disk. */
  static open(disk: Disk, settings: Settings, listener?: LoadListener): Engine {
    const chosen = { ...DEFAULT_SETTINGS, ...settings };
    return new Engine(openStore(disk, { poolPages: chosen['bulkcheck.pool_pages'] }), {
      strategy: chosen['bulkcheck.strategy'],
      batchRows: chosen['bulkcheck.batch_rows'],
      batchBytes: chosen['bulkcheck.batch_bytes'],
      batchBuffers: chosen['bulkcheck.batch_buffers'],
      recheckRows: chosen['bulkcheck.recheck_rows'],
      chunkBytes: chosen['bulkcheck.chunk_bytes'],
      listener,
    });
  }

  /**
   * Only a SQL error is an outcome. `Unsupported` and `InputError` are thrown, and fail the
   * transaction as a SQL error does. After any other exception the engine must be abandoned.
   */
  execute(statement: Statement): Outcome {
    try {
      switch (statement.kind) {
        case 'begin':
          this.block = this.currentWork();
          return DONE;
        case 'commit':
          if (this.block instanceof Work) this.committed = this.block.commit();
          this.block = 'idle';
          return DONE;
        case 'rollback':
          if (this.block instanceof Work) this.block.abort();
          this.block = 'idle';
          return DONE;
        default:
          return this.runCommand(statement);
      }
    } catch (error) {
      return outcomeOfError(error);
    }
  }

  /** Shuts down cleanly. An open transaction is lost. */
  close(): void {
    this.store.close();
  }

  /** The open block's transaction, or else a new one. */
  private currentWork(): Work {
    if (this.block === 'failed') throw new SqlError('inFailedTransaction');
    if (this.block !== 'idle') return this.block;
    return new Work(this.store.begin(), this.committed, this.indexes);
  }

  private runCommand(command: Command): Outcome {
    const work = this.currentWork();
    let outcome = DONE;
    try {
      const { catalog, steps } = bind(work.catalog, command);
      work.startCommand(catalog);
      for (const step of steps) outcome = this.runStep(work, step);
    } catch (error) {
      if (isRefusal(error)) {
        work.abort();
        if (this.block === work) this.block = 'failed';
      }
      throw error;
    }
    if (this.block === 'idle') this.committed = work.commit();
    return outcome;
  }

  private runStep(work: Work, step: Step): Outcome {
    switch (step.kind) {
      case 'newStorage':
        work.newStorage(step.table);
        return DONE;
      case 'verifyBounds':
        verifyBounds(work, step.table);
        return DONE;
      case 'load':
        return { kind: 'count', count: runLoad(work, step, this.loadOptions) };
      case 'select':
        return { kind: 'rows', rows: selectRows(work, step.query) };
      case 'checkpoint':
        this.store.checkpoint();
        return DONE;
    }
  }
}

/** Whether the statement was turned down, as opposed to the engine or its disk having failed. */
export function isRefusal(error: unknown): boolean {
  return error instanceof SqlError || error instanceof Unsupported || error instanceof InputError;
}

function verifyBounds(work: Work, partition: Table): void {
  for (const leaf of leavesOf(work.catalog, partition)) {
    const bounds = new PartitionBounds(work.catalog, leaf);
    for (const page = work.scan(leaf); page.nextPage();) {
      for (let i = 0; i < page.count; i++) bounds.check(page.bytes, page.offsets[i]!);
    }
  }
}
