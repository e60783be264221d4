/**
 * A transaction is a stack of levels, one more for each savepoint. A level takes an xid when it first
 * writes, and keeps track of what must end with it:
 *
 *   level 2   xid 9                   ROLLBACK TO 1 aborts 9, 7 and 8, and removes their files
 *   level 1   xid 7, released [8]     RELEASE 1 hands 7, 8, 9 and their files to level 0
 *   level 0   xid 6                   COMMIT names all xids that are left in one record
 */
import assert from 'node:assert/strict';
import { SqlError } from '../../../traces/errors.js';
import { PAGE_BYTES } from '../../wal/framing.js';
import type { EntryChanges, FileId, InsertOptions, Savepoint, Snapshot, TupleId } from '../api.js';
import { SEQUENCE_VALUES_AHEAD, VALUE_IDS_AHEAD, logSequence, logValueIds } from '../counter.js';
import { deleteTuple } from '../heap/delete.js';
import { blockOf, lineOf, tupleLength, tupleOffset, usedLinePointer } from '../heap/heap-page.js';
import { HeapInserter } from '../heap/inserter.js';
import type { StoreContext } from '../heap/page-log.js';
import { HeapScan } from '../heap/scan.js';
import { Visibility } from '../heap/visibility.js';
import { NO_XID, type Xid } from '../xids.js';
import { applyAbort, applyCommit, logCreate, logEnding, logMessage } from './records.js';
import { secureNewFiles } from './skipped-wal.js';

class Level {
  xid = NO_XID;
  /** The xids of subtransactions released into this one. */
  readonly released: Xid[] = [];
  readonly created = new Set<FileId>();
  readonly dropped = new Set<FileId>();

  absorb(child: Level): void {
    if (child.xid !== NO_XID) this.released.push(child.xid);
    for (const xid of child.released) this.released.push(xid);
    for (const file of child.created) this.created.add(file);
    for (const file of child.dropped) this.dropped.add(file);
  }
}

export class Transaction {
  /** Empty once the transaction has ended. */
  private readonly levels = [new Level()];
  /** The xids of all levels, less those rolled back. */
  private readonly ownXids = new Set<Xid>();
  private commandId = 0;
  private commandUsed = false;

  constructor(private readonly store: StoreContext) {}

  /** Starts a subtransaction, which commits atomically with its parent. */
  savepoint(): Savepoint {
    this.innermost();
    return this.levels.push(new Level()) - 1;
  }

  /** Ends the savepoint and all later ones, and hands their work to the enclosing level. */
  release(savepoint: Savepoint): void {
    assert(savepoint > 0, 'savepoints count from 1');
    const level = this.takeFrom(savepoint);
    this.innermost().absorb(level);
  }

  /** Undoes everything since the savepoint. Like SQL's ROLLBACK TO, it leaves the savepoint set. */
  rollbackTo(savepoint: Savepoint): void {
    assert(savepoint > 0, 'savepoints count from 1');
    this.undo(this.takeFrom(savepoint));
    this.levels.push(new Level());
  }

  /** Makes the rows of all inserters opened so far visible to snapshots taken from now on. */
  nextCommand(): void {
    if (this.commandUsed) this.commandId++;
    this.commandUsed = false;
  }

  /** Sees what is committed now, and what this transaction wrote before its last `nextCommand`. */
  snapshot(): Snapshot {
    const { nextXid, running } = this.store.status;
    return { nextXid, runningXids: new Set(running), commandId: this.commandId };
  }

  /**
   * An empty heap or a new sequence. It disappears if the (sub)transaction that made it aborts. An
   * unlogged file's contents are in no WAL record: a clean shutdown keeps them, and a crash does not.
   */
  createFile(unlogged = false): FileId {
    const { files, records, options } = this.store;
    const level = this.innermost();
    const file = files.add(files.nextId, this.xidOf(level), !unlogged);
    if (options.walSkipThresholdBytes !== undefined) file.logsChanges = false;
    level.created.add(file.id);
    logCreate(records, file.creator, file.id, file.logged);
    return file.id;
  }

  /** Takes effect at commit, unless rolled back before. */
  dropFile(file: FileId): void {
    this.innermost().dropped.add(this.store.files.get(file).id);
  }

  /** Whether the current subtransaction, or one released into it, made the file. */
  isNew(file: FileId): boolean {
    return this.innermost().created.has(file);
  }

  /** Whether this transaction made the file, at any level. */
  isUncommitted(file: FileId): boolean {
    return this.levels.some((level) => level.created.has(file));
  }

  /** Writes as the command and subtransaction that are current now, so open one per statement. */
  inserter(file: FileId, options: InsertOptions): HeapInserter {
    const level = this.innermost();
    // Nothing can hide a frozen row, so an abort must take the whole file away.
    assert(!options.frozen || this.isNew(file), 'frozen rows go only into a new file');
    this.commandUsed = true;
    const { store, commandId } = this;
    const xid = (): Xid => this.xidOf(level);
    return new HeapInserter(store, store.files.get(file), options, commandId, xid);
  }

  scan(file: FileId, snapshot: Snapshot): HeapScan {
    this.innermost();
    const { files, status } = this.store;
    const visibility = new Visibility(status, snapshot, this.ownXids);
    return new HeapScan(this.store, files.get(file).heap, visibility);
  }

  sizeBytes(file: FileId): number {
    return this.store.files.get(file).heap.pages * PAGE_BYTES;
  }

  /** Every tuple that VACUUM has not removed, whatever its visibility. */
  scanAll(file: FileId): HeapScan {
    this.innermost();
    return new HeapScan(this.store, this.store.files.get(file).heap, undefined);
  }

  /** A tuple's bytes, whatever its visibility. They are valid until the next call to storage. */
  fetch(file: FileId, id: TupleId): Buffer {
    const { pool, files } = this.store;
    const { heap } = files.get(file);
    // A scan fetches a table's values in the order in which they were stored.
    const { bytes, view } = pool.read(heap, blockOf(id), heap.pages);
    const pointer = usedLinePointer(view, lineOf(id));
    return bytes.subarray(tupleOffset(pointer), tupleOffset(pointer) + tupleLength(pointer));
  }

  /** Deletes a tuple that the current command sees. It stays visible to that command. */
  delete(file: FileId, id: TupleId): void {
    const xid = this.xidOf(this.innermost());
    this.commandUsed = true;
    deleteTuple(this.store, this.store.files.get(file), id, xid, this.commandId);
  }

  /** A 32-bit id for a TOAST value that no stored tuple holds, whatever crashes came before. */
  nextValueId(): number {
    const { valueIds, records } = this.store;
    if (valueIds.last === valueIds.reserved) {
      const reserved = valueIds.last + 1 + VALUE_IDS_AHEAD;
      assert(reserved < 2 ** 32 - 1, 'the TOAST value ids are used up');
      this.store.startWriting();
      logValueIds(records, reserved);
      valueIds.reserved = reserved;
    }
    return ++valueIds.last;
  }

  /** Counts from 1, and is never rolled back. Past `max` it raises `SqlError('sequenceExhausted')`. */
  nextval(file: FileId, max: number): number {
    const { sequence, logged } = this.store.files.get(file);
    if (sequence.last >= max) throw new SqlError('sequenceExhausted');
    this.store.startWriting();
    if (logged && sequence.last === sequence.reserved) {
      sequence.reserved = Math.min(max, sequence.last + 1 + SEQUENCE_VALUES_AHEAD);
      // With an xid, the commit flushes this record even if the transaction writes nothing else.
      logSequence(this.store.records, this.xidOf(this.levels[0]!), file, sequence.reserved);
    }
    return ++sequence.last;
  }

  /** Zero before the first `nextval`. */
  lastValue(file: FileId): number {
    return this.store.files.get(file).sequence.last;
  }

  /**
   * Makes the rows, files and catalog changes durable, all or none, before it returns. A transaction
   * that wrote nothing and changes no entry writes no WAL and does not sync.
   */
  commit(changes: EntryChanges): void {
    const { store } = this;
    const top = this.takeFrom(0);
    if (top.xid === NO_XID && top.dropped.size === 0 && changes.size === 0) return;
    const xid = top.xid === NO_XID ? store.startXid() : top.xid;
    const ending = { xid, subxids: top.released, dropped: [...top.dropped] };
    const kept = [...top.created].filter((file) => !top.dropped.has(file));
    const message = { changes, ...secureNewFiles(store, xid, kept) };
    if (changes.size + message.synced.length > 0) logMessage(store.records, xid, message);
    const commitLsn = logEnding(store.records, 'commit', ending);
    // Nobody may learn of the commit, and no dropped file may go, before the record is durable.
    store.wal.flush(commitLsn);
    applyCommit(store, ending, changes);
    store.checkpointIfDue();
  }

  abort(): void {
    this.undo(this.takeFrom(0));
  }

  /** The record needs no flush: a transaction without a commit record has aborted anyway. */
  private undo(level: Level): void {
    if (level.xid === NO_XID) return;
    const ending = { xid: level.xid, subxids: level.released, dropped: [...level.created] };
    for (const xid of [level.xid, ...level.released]) this.ownXids.delete(xid);
    logEnding(this.store.records, 'abort', ending);
    applyAbort(this.store, ending);
  }

  /** Pops the level at `depth`, with all deeper ones folded into it. */
  private takeFrom(depth: number): Level {
    this.innermost();
    const [level, ...deeper] = this.levels.splice(depth);
    assert(level !== undefined, 'the savepoint exists');
    for (const child of deeper) level.absorb(child);
    return level;
  }

  /** Enclosing levels get their xids first, so a level without one has no work beneath it. */
  private xidOf(level: Level): Xid {
    assert(this.levels.includes(level), 'an inserter ends with its subtransaction');
    for (const outer of this.levels) {
      if (level.xid !== NO_XID) break;
      if (outer.xid !== NO_XID) continue;
      outer.xid = this.store.startXid();
      this.ownXids.add(outer.xid);
    }
    return level.xid;
  }

  /** Fails unless the transaction and its store are open. */
  private innermost(): Level {
    const level = this.levels.at(-1);
    assert(level !== undefined && !this.store.closed, 'the transaction is open');
    return level;
  }
}
