import type { Datum } from '../../traces/values/value.js';

/** V8 refuses to grow a Set past 2^24 entries, deleted ones included. */
const MAX_SHARD_KEYS = 2 ** 23;

/** A set of keys, larger than a `Set` can be. */
export class KeySet {
  private readonly shards = [new Set<Datum>()];

  constructor(private readonly shardKeys = MAX_SHARD_KEYS) {}

  /** Returns false, and changes nothing, if the key is there already. */
  add(key: Datum): boolean {
    const { shards } = this;
    for (let i = 0; i < shards.length; i++) if (shards[i]!.has(key)) return false;
    if (shards[shards.length - 1]!.size === this.shardKeys) shards.push(new Set());
    shards[shards.length - 1]!.add(key);
    return true;
  }

  /** Returns whether the key was there. */
  delete(key: Datum): boolean {
    return this.shards.some((shard) => shard.delete(key));
  }
}
