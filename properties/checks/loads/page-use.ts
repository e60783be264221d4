/**
 * Follows a trace's WAL, and holds each record to docs/engine.md: which page and line a tuple takes,
 * how full a page gets, what is frozen and marked, and when a page is logged as an image.
 */
import assert from 'node:assert/strict';
import type { EngineEvent } from '../../../impl/events.js';
import type { BlockReference } from '../../../impl/wal/reader.js';
import { RECORD } from '../../../impl/wal/record-layout.js';
import { tableNamed } from '../../../traces/binder/catalog.js';
import { recoveredImage } from '../disk/image.js';
import { PAGE_BYTES, PD_FLAGS } from '../disk/page.js';
import { HeapSketch, PageSketch, aligned } from './heap-sketch.js';
import type { Change, Insertion } from './records.js';
import { type LoadCheck, type Observation, freezes } from './rerun.js';

const BITS = { visible: 1, frozen: 2, both: 3 };
const PD_PRUNE_XID = 20;
const HAS_FREE_LINES = 0x01;

export const PAGE_USE: LoadCheck = {
  name: 'page-use',
  title: 'how loads batch and fill pages',
  needs: 'rerun',
  moments: ['statement'],
  run(rerun) {
    const audit = new PageAudit();
    for (const seen of rerun()) audit.check(seen);
    for (const last of rerun().slice(-1)) audit.checkHeaders(last);
    return audit.changes;
  },
};

class PageAudit {
  /** How many records have been checked. */
  changes = 0;
  private readonly heaps = new Map<number, HeapSketch>();
  /** Every page that a record has named, and whether one has since the last checkpoint. */
  private readonly isRecent = new Map<string, boolean>();
  /** The page that the statement's last batch record left in the middle of its batch. */
  private unfinished: PageSketch | undefined;
  /** The page that the last record has left for the next to mark. */
  private toMark: PageSketch | undefined;
  private events: EngineEvent[] = [];

  check(seen: Observation): void {
    if (seen.isFirst) for (const heap of this.heaps.values()) heap.reopen();
    this.unfinished = undefined;
    this.events = [];
    for (const [at, record] of seen.records.entries()) {
      if (record.type === RECORD.checkpointOnline) {
        for (const page of this.isRecent.keys()) this.isRecent.set(page, false);
      }
      const change = seen.changes[at];
      if (change) this.checkChange(change, record.xid, seen);
    }
    assert(!this.toMark, 'a frozen page is marked');
    this.followVacuum(seen);
    this.checkEvents(seen);
    this.checkMarks(seen);
  }

  /** After the last statement. */
  checkHeaders({ disk }: Observation): void {
    for (const [id, { heap }] of recoveredImage(disk().copy()).files) {
      const found = heap.pages.map((page) => ({
        pruneXid: page.readUInt32LE(PD_PRUNE_XID),
        hasFreeLines: (page[PD_FLAGS]! & HAS_FREE_LINES) !== 0,
      }));
      const expected = (this.heaps.get(id)?.pages ?? []).map(({ pruneXid = 0, lengths }) => ({
        pruneXid,
        hasFreeLines: lengths.includes(0),
      }));
      assert.deepEqual(found, expected, "the pages' headers are as the WAL says");
    }
  }

  private checkChange(change: Change, xid: number, seen: Observation): void {
    const { heap, map } = change;
    this.changes++;
    if (!this.heaps.has(heap.file)) this.heaps.set(heap.file, new HeapSketch());
    const sketch = this.heaps.get(heap.file)!;
    if ('tuples' in change) this.checkPlace(change, sketch, seen);
    const page = (sketch.pages[heap.block] ??= new PageSketch());
    this.checkImage(heap, 'tuples' in change && page.lengths.length === 0);
    if (map) this.checkImage(map, !this.isRecent.has(keyOf(map)));

    if (this.toMark) {
      const isOwed = change.kind === 'visible' && change.bits === BITS.both && change.cutoff === 0;
      assert(isOwed && page === this.toMark, 'a separate record marks a frozen page');
      this.toMark = undefined;
    }
    switch (change.kind) {
      case 'insert':
      case 'multiInsert':
        return this.checkInsertion(change, page, seen);
      case 'delete':
        assert.equal(map !== undefined, change.clears, 'a delete names the map to clear it');
        page.deleters.set(change.line, xid);
        page.pruneXid = Math.min(page.pruneXid ?? xid, xid);
        return this.checkClearing(page, change.clears);
      case 'prune': {
        const gone = [...page.deleters].filter(([line]) => !change.keeps(line));
        const deleters = [0, ...gone.map(([, deleter]) => deleter)];
        assert(deleters.includes(change.newestRemoved), 'PRUNE names an xid that it removes');
        for (const [line] of gone) page.deleters.delete(line);
        return page.prune(change.keeps);
      }
      case 'visible': {
        // A page of frozen xmins needs no cutoff, and an aborted delete keeps it from being all-frozen.
        const mayLackCutoff = change.bits === BITS.both || page.deleters.size > 0;
        assert(mayLackCutoff || change.cutoff > 0, 'an unfrozen page has a cutoff');
        return this.mark(page, change.bits);
      }
      case 'freeze':
    }
  }

  private checkImage(reference: BlockReference, isNew: boolean): void {
    const { image, willInit, data, fork } = reference;
    const key = keyOf(reference);
    assert.equal(willInit, isNew, 'only a new page is initialised');
    assert.equal(!!image, !isNew && !this.isRecent.get(key), 'an image follows a checkpoint');
    this.isRecent.set(key, true);
    if (!image) return;
    assert.equal(data.bytes.length, 0, 'an image replaces the data');
    if (fork > 0) return assert.equal(image.bytes.length, PAGE_BYTES, 'a map page has no hole');
    const [lower, upper] = [image.bytes.readUInt16LE(12), image.bytes.readUInt16LE(14)];
    assert.equal(image.bytes.length, PAGE_BYTES - (upper - lower), 'an image leaves out the hole');
  }

  private checkPlace({ heap, tuples }: Insertion, sketch: HeapSketch, seen: Observation): void {
    const rules = rulesFor(heap.file, seen);
    if (rules?.seeksSpace === undefined) sketch.isInDoubt = true;
    if (sketch.isInDoubt) return;
    const block = sketch.choosePage(tuples[0]!.length, rules!.reservedBytes, rules!.seeksSpace!);
    assert.equal(heap.block, block, 'the page that a tuple goes to');
  }

  private checkInsertion(change: Insertion, page: PageSketch, seen: Observation): void {
    const { kind, heap, map, tuples, marks, clears, endsBatch } = change;
    const { isFrozen } = tuples[0]!;
    // The rows of a trigger's body are never frozen, and the WAL does not say which those are.
    if (isFrozen || seen.nested.length === 0) assert.equal(isFrozen, freezes(seen), 'frozen rows');
    assert.equal(marks, isFrozen && page.lengths.length === 0, 'frozen rows mark a new page');
    const isSeparate = marks && seen.settings['bulkcheck.visibility_records'] === 'separate';
    assert.equal(map !== undefined, clears || (marks && !isSeparate), 'whether it names the map');
    if (isSeparate) this.toMark = page;
    else if (marks) this.mark(page, BITS.both);
    if (isFrozen) assert(!clears, 'frozen rows keep the marks that they find');
    else this.checkClearing(page, clears);

    if (kind === 'multiInsert' && page.lengths.includes(0)) {
      this.events.push('free line reused by a batch');
    }
    const reservedBytes = rulesFor(heap.file, seen)?.reservedBytes;
    const fits = (length: number, on: PageSketch): boolean =>
      aligned(length) + reservedBytes! <= on.roomBytes;
    for (const [at, { length, line }] of tuples.entries()) {
      if (reservedBytes !== undefined) {
        if (at > 0) assert(fits(length, page), 'a batch respects the fillfactor');
        else if (this.unfinished) assert(!fits(length, this.unfinished), 'a batch fills its page');
      }
      assert.equal(line, page.add(length), 'a tuple takes the first free line');
    }
    this.unfinished = kind === 'multiInsert' && !endsBatch ? page : undefined;
  }

  private checkClearing(page: PageSketch, clears: boolean): void {
    assert.equal(clears, page.mapBits !== 0, 'a change clears the marks that it finds');
    if (clears) this.events.push('visibility bits cleared');
    page.mapBits = 0;
  }

  private mark(page: PageSketch, bits: number): void {
    this.events.push('page marked visible');
    page.mapBits = bits;
  }

  private followVacuum({ plan, outcome, after }: Observation): void {
    if (outcome.kind === 'error') return;
    for (const { name } of plan?.steps.flatMap((s) => (s.kind === 'vacuum' ? s.leaves : [])) ??
      []) {
      const { heap, toast = heap } = after.current.files.get(name)!;
      for (const file of [heap, toast]) this.heaps.get(file)?.vacuum();
    }
  }

  /** A campaign counts these to show what it has reached. Unlogged pages have them and no records. */
  private checkEvents({ events, plan, before }: Observation): void {
    const ofPages = events.filter((event) => /^(page marked|visibility|free line) /.test(event));
    if (ofPages.length + this.events.length === 0) return;
    const { tables } = plan?.catalog ?? before.current.catalog;
    if ([...tables.values()].some(({ unlogged }) => unlogged)) return;
    assert.deepEqual(ofPages, this.events, 'the events that are counted');
  }

  private checkMarks({ marks, after: { committed } }: Observation): void {
    for (const [name, found] of marks) {
      const { heap } = committed.files.get(name)!;
      if (tableNamed(committed.catalog, name).unlogged) continue;
      const expected = (this.heaps.get(heap)?.pages ?? []).map(({ mapBits }) => ({
        flagged: mapBits !== 0,
        allVisible: (mapBits & BITS.visible) !== 0,
        allFrozen: (mapBits & BITS.frozen) !== 0,
      }));
      assert.deepEqual(found, expected, 'the pages are marked as the WAL says');
    }
  }
}

const keyOf = ({ file, fork, block }: BlockReference): string => `${file}/${fork}/${block}`;

/** Nothing for a file that the statement made and then lost by failing. */
function rulesFor(
  file: number,
  { before, after, load, nested }: Observation,
): { reservedBytes: number; seeksSpace: boolean | undefined } | undefined {
  for (const { files, catalog } of [after.current, before.current]) {
    const leaf = [...files.values()].find(({ heap, toast }) => file === heap || file === toast);
    if (leaf === undefined) continue;
    const { fillfactor = 100 } = file === leaf.heap ? tableNamed(catalog, leaf.name) : {};
    const reservedBytes = Math.floor((PAGE_BYTES * (100 - fillfactor)) / 100);
    // Only INSERT seeks free space in storage that its own transaction has made.
    const isCommitted = before.committed.files.get(leaf.name)?.heap === leaf.heap;
    if (isCommitted || load?.statement === 'insert') return { reservedBytes, seeksSpace: true };
    return { reservedBytes, seeksSpace: nested.length > 0 ? undefined : false };
  }
  return undefined;
}
