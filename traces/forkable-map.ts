const LEAST_CHANGES_KEPT_APART = 16;
/** Shared and never written to, so that a fork allocates no Map. */
const NOTHING = new Map<never, never>();

/**
 * A Map that is cheap to copy, so that a statement's time does not follow the number of tables.
 * Copies share a large `base` that never changes, and each keeps its few later `changes` apart.
 */
export class ForkableMap<K, V extends {}> {
  private base: ReadonlyMap<K, V>;
  /** A key without a value has been deleted. */
  private changes: Map<K, V | undefined> = NOTHING;
  private sharesChanges = true;

  constructor(entries?: Iterable<readonly [K, V]>) {
    this.base = entries ? new Map(entries) : NOTHING;
  }

  fork(): ForkableMap<K, V> {
    if (this.changes.size > LEAST_CHANGES_KEPT_APART + Math.sqrt(this.base.size)) this.merged();
    const twin = new ForkableMap<K, V>();
    [twin.base, twin.changes] = [this.base, this.changes];
    twin.sharesChanges = this.sharesChanges = true;
    return twin;
  }

  get(key: K): V | undefined {
    return this.changes.has(key) ? this.changes.get(key) : this.base.get(key);
  }

  has(key: K): boolean {
    return this.get(key) !== undefined;
  }

  set(key: K, value: V): this {
    // A key that comes back goes to the end, as in a Map.
    if (this.changes.has(key) && !this.has(key)) this.merged();
    this.ownChanges().set(key, value);
    return this;
  }

  delete(key: K): void {
    this.ownChanges().set(key, undefined);
  }

  with(key: K, value: V): ForkableMap<K, V> {
    return this.fork().set(key, value);
  }

  without(key: K): ForkableMap<K, V> {
    const twin = this.fork();
    twin.delete(key);
    return twin;
  }

  /** The keys that the two do not agree on. It is quick between a map and a recent fork of it. */
  keysChangedSince(before: ForkableMap<K, V>): K[] {
    const changed = new Set<K>();
    for (const { base, changes } of [this, before]) {
      for (const source of this.base === before.base ? [changes] : [base, changes]) {
        for (const key of source.keys()) if (this.get(key) !== before.get(key)) changed.add(key);
      }
    }
    return [...changed];
  }

  keys(): MapIterator<K> {
    return this.merged().keys();
  }

  values(): MapIterator<V> {
    return this.merged().values();
  }

  [Symbol.iterator](): MapIterator<[K, V]> {
    return this.merged().entries();
  }

  private ownChanges(): Map<K, V | undefined> {
    if (this.sharesChanges) [this.changes, this.sharesChanges] = [new Map(this.changes), false];
    return this.changes;
  }

  private merged(): ReadonlyMap<K, V> {
    if (this.changes.size === 0) return this.base;
    const base = new Map(this.base);
    for (const [key, value] of this.changes) {
      if (value === undefined) base.delete(key);
      else base.set(key, value);
    }
    [this.base, this.changes, this.sharesChanges] = [base, new Map(), false];
    return base;
  }
}
