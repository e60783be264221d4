/**
 * Recovery in outline. It follows the catalog, each heap's length and its visibility map through the
 * WAL, and leaves out the heap pages. So it writes nothing, and holds 8 kB for each 255 MB of heap.
 */
import { DamageError } from '../disk/damage.js';
import type { Disk } from '../disk/disk.js';
import type { EntryChanges, FileId } from '../storage/api.js';
import type { Control } from '../storage/control-file.js';
import { ALL_FROZEN_SET, INSERT_FLAGS, MULTI_FLAGS } from '../storage/heap/insert-records.js';
import { VISIBLE_BITS } from '../storage/heap/marks.js';
import { ALL_FROZEN, ALL_VISIBLE, setMapBits } from '../storage/heap/visibility-map.js';
import { DATA_DIRECTORY, MAIN_FORK, VISIBILITY_FORK } from '../storage/pages/fork.js';
import { decodeCreate, decodeEnding, decodeMessage } from '../storage/transactions/records.js';
import type { Xid } from '../storage/transactions/status.js';
import type { WalRecord } from '../wal/reader.js';
import { type BlockReference, restoreImage } from '../wal/record-decoder.js';
import { baseType, RECORD } from '../wal/record-types.js';
import { HeapOutline } from './heap-outline.js';

export class Outline {
  readonly entries: Map<string, string>;
  private readonly heaps = new Map<FileId, HeapOutline>();
  private readonly uncommittedEntries = new Map<Xid, EntryChanges>();
  private readonly paths: ReadonlySet<string>;

  constructor(
    private readonly disk: Disk,
    control: Control,
  ) {
    this.entries = new Map(control.entries);
    this.paths = new Set(disk.list(DATA_DIRECTORY).map((name) => `${DATA_DIRECTORY}/${name}`));
    for (const { id, logged, heapPages, mapPages } of control.files) {
      if (logged || control.unloggedIntact) this.add(id, heapPages, mapPages);
      else this.add(id, 0, 0);
    }
  }

  heap(file: FileId): HeapOutline {
    const heap = this.heaps.get(file);
    if (heap === undefined) throw new DamageError(`file ${file} is used but was never created`);
    return heap;
  }

  /** Takes each record from the checkpoint on. */
  redo(record: WalRecord): void {
    switch (baseType(record.type)) {
      case RECORD.createStorage:
        return this.add(decodeCreate(record).file, 0, 0);
      case RECORD.message:
        return this.announce(record);
      case RECORD.commit:
        for (const [key, text] of this.uncommittedEntries.get(record.xid) ?? []) {
          if (text === undefined) this.entries.delete(key);
          else this.entries.set(key, text);
        }
        return this.end(record);
      case RECORD.abort:
        return this.end(record);
      case RECORD.sequence:
        return;
      default:
        for (const reference of record.blocks) this.redoBlock(record, reference);
    }
  }

  private add(file: FileId, heapPages: number, mapPages: number): void {
    this.heaps.set(file, new HeapOutline(this.disk, this.paths, file, heapPages, mapPages));
  }

  private announce(record: WalRecord): void {
    const { changes, synced } = decodeMessage(record);
    this.uncommittedEntries.set(record.xid, changes);
    for (const [file, heapPages, mapPages] of synced) this.add(file, heapPages, mapPages);
  }

  private end(record: WalRecord): void {
    this.uncommittedEntries.delete(record.xid);
    for (const file of decodeEnding(record).dropped) this.heaps.delete(file);
  }

  private redoBlock(record: WalRecord, reference: BlockReference): void {
    const { block, image, willInit } = reference;
    const heap = this.heap(reference.file);
    if (reference.fork !== VISIBILITY_FORK) {
      heap.pages = Math.max(heap.pages, block + 1);
    } else if (image !== undefined) {
      restoreImage(image, heap.zeroedMapPage(block).bytes);
    } else {
      const map = willInit ? heap.zeroedMapPage(block) : heap.mapPage(block);
      const marked = record.blocks.find(({ fork }) => fork === MAIN_FORK)!;
      setMapBits(map.view, marked.block, bitsAfter(record));
    }
  }
}

/** What a record that refers to the map leaves there for its heap page. */
function bitsAfter({ type, main }: WalRecord): number {
  const ifFrozen = (flags: number): number =>
    main.view.getUint8(flags) & ALL_FROZEN_SET ? ALL_VISIBLE | ALL_FROZEN : 0;
  switch (baseType(type)) {
    case RECORD.visible:
      return main.view.getUint8(VISIBLE_BITS);
    case RECORD.insert:
      return ifFrozen(INSERT_FLAGS);
    case RECORD.multiInsert:
      return ifFrozen(MULTI_FLAGS);
    default:
      return 0;
  }
}
