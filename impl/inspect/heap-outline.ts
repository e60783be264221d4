/** All that an inspection keeps of one heap: its length, and the map pages that the WAL changes. */
import type { Disk } from '../disk/disk.js';
import type { FileId } from '../storage/api.js';
import { ALL_FROZEN, ALL_VISIBLE, mapBits, mapBlockOf } from '../storage/heap/visibility-map.js';
import { Fork, VISIBILITY_FORK } from '../storage/pages/fork.js';
import { Frame } from '../storage/pages/frame.js';

export interface PageCounts {
  readonly pages: number;
  readonly allVisible: number;
  readonly allFrozen: number;
}

export class HeapOutline {
  private readonly map: Fork;
  private readonly mapFrames = new Map<number, Frame>();

  /** The lengths are those of what is durable without the WAL. */
  constructor(
    disk: Disk,
    existingPaths: ReadonlySet<string>,
    file: FileId,
    public pages: number,
    private readonly storedMapPages: number,
  ) {
    this.map = new Fork(disk, file, VISIBILITY_FORK, existingPaths);
  }

  /** A map page of zeros, whatever the disk holds. */
  zeroedMapPage(block: number): Frame {
    const frame = new Frame();
    frame.bytes.fill(0);
    frame.block = block;
    this.mapFrames.set(block, frame);
    return frame;
  }

  mapPage(block: number): Frame {
    const known = this.mapFrames.get(block);
    if (known !== undefined) return known;
    const frame = this.zeroedMapPage(block);
    if (block < this.storedMapPages) this.map.read(block, [frame]);
    return frame;
  }

  count(): PageCounts {
    let allVisible = 0;
    let allFrozen = 0;
    for (let block = 0; block < this.pages; block++) {
      const bits = mapBits(this.mapPage(mapBlockOf(block)).view, block);
      if (bits & ALL_VISIBLE) allVisible++;
      if (bits & ALL_FROZEN) allFrozen++;
    }
    return { pages: this.pages, allVisible, allFrozen };
  }
}
