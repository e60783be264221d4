import type { Row } from '../traces/values/value.js';

/**
 * An immutable list of rows. It means no more than an array would; versions share one array and
 * its lookup tables only so that a long load takes linear time.
 */
export class Rows {
  constructor(
    private readonly shared: Row[] = [],
    readonly length: number = shared.length,
    private readonly lookups = new Map<string, { indexed: number; firstAt: Map<string, number> }>(),
  ) {}

  all(): Row[] {
    return this.shared.slice(0, this.length);
  }

  plus(row: Row): Rows {
    if (this.length < this.shared.length) return new Rows([...this.all(), row]);
    return new Rows(this.shared, this.shared.push(row), this.lookups);
  }

  /** Whether some row has the same `keyOf` as `row`. `keyName` must identify that function. */
  hasKey(keyName: string, keyOf: (row: Row) => string, row: Row): boolean {
    const lookup = this.lookups.get(keyName) ?? { indexed: 0, firstAt: new Map<string, number>() };
    this.lookups.set(keyName, lookup);
    for (; lookup.indexed < this.length; lookup.indexed++) {
      const key = keyOf(this.shared[lookup.indexed]!);
      if (!lookup.firstAt.has(key)) lookup.firstAt.set(key, lookup.indexed);
    }
    return (lookup.firstAt.get(keyOf(row)) ?? Infinity) < this.length;
  }
}
