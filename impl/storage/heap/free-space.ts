/**
 * Which pages have room, in steps of 32 bytes. A binary tree of maxima finds the next such page
 * without looking at the full ones:
 *
 *            7            node n has children 2n and 2n + 1
 *        7       2
 *      0   7   2   1      the leaves are the pages
 *
 * It is only a hint, so it lives in memory and starts out empty on every open.
 */
const STEP_BYTES = 32;

export const NO_BLOCK = -1;

export class FreeSpaceMap {
  private leaves = 1;
  private tree = new Uint8Array(2);
  /** Searches go on from the last hit, as PostgreSQL's do. */
  private cursor = 0;

  record(block: number, freeBytes: number): void {
    const steps = Math.floor(freeBytes / STEP_BYTES);
    if (steps === 0 && block >= this.leaves) return;
    while (block >= this.leaves) this.grow();
    this.tree[this.leaves + block] = steps;
    for (let node = (this.leaves + block) >> 1; node > 0; node >>= 1) this.refresh(node);
  }

  search(neededBytes: number): number {
    const steps = Math.ceil(neededBytes / STEP_BYTES);
    if (this.tree[1]! < steps) return NO_BLOCK;
    const ahead = this.firstFrom(this.cursor, steps, 1, 0, this.leaves);
    const block = ahead === NO_BLOCK ? this.firstFrom(0, steps, 1, 0, this.leaves) : ahead;
    this.cursor = block + 1;
    return block;
  }

  /** Looks under `node`, which covers the blocks from `low` up to `high`. */
  private firstFrom(from: number, steps: number, node: number, low: number, high: number): number {
    if (high <= from || this.tree[node]! < steps) return NO_BLOCK;
    if (node >= this.leaves) return low;
    const middle = (low + high) / 2;
    const left = this.firstFrom(from, steps, 2 * node, low, middle);
    return left === NO_BLOCK ? this.firstFrom(from, steps, 2 * node + 1, middle, high) : left;
  }

  private grow(): void {
    const pages = this.tree.subarray(this.leaves);
    this.leaves *= 2;
    this.tree = new Uint8Array(2 * this.leaves);
    this.tree.set(pages, this.leaves);
    for (let node = this.leaves - 1; node > 0; node--) this.refresh(node);
  }

  private refresh(node: number): void {
    this.tree[node] = Math.max(this.tree[2 * node]!, this.tree[2 * node + 1]!);
  }
}
