import type { Row } from '../traces/values/value.js';

/**
 * An immutable list of rows. It means no more than an array would. Only so that long loads and long
 * scripts take linear time, versions share arrays and their lookup tables: a list is an `earlier` one,
 * and then the first `own` rows of an array that longer versions go on in.
 */
export class Rows {
  readonly length: number;
  private tidied: Rows | undefined;

  constructor(
    private readonly shared: Row[] = [],
    private readonly earlier?: Rows,
    private readonly own: number = shared.length,
    private readonly lookups = new Map<string, { indexed: number; firstAt: Map<string, number> }>(),
  ) {
    this.length = (earlier?.length ?? 0) + own;
  }

  all(): Row[] {
    return this.earlier?.all().concat(this.ownRows()) ?? this.ownRows();
  }

  plus(row: Row): Rows {
    // Another version has gone on from here, such as that of a statement which failed.
    if (this.own < this.shared.length) return new Rows([row], (this.tidied ??= this.tidy()));
    return new Rows(this.shared, this.earlier, this.shared.push(row), this.lookups);
  }

  /** Whether some row has the same `keyOf` as `row`. `keyName` must identify that function. */
  hasKey(keyName: string, keyOf: (row: Row) => string, row: Row): boolean {
    const lookup = this.lookups.get(keyName) ?? { indexed: 0, firstAt: new Map<string, number>() };
    this.lookups.set(keyName, lookup);
    for (; lookup.indexed < this.own; lookup.indexed++) {
      const key = keyOf(this.shared[lookup.indexed]!);
      if (!lookup.firstAt.has(key)) lookup.firstAt.set(key, lookup.indexed);
    }
    const isOwn = (lookup.firstAt.get(keyOf(row)) ?? Infinity) < this.own;
    return isOwn || (this.earlier?.hasKey(keyName, keyOf, row) ?? false);
  }

  private ownRows(): Row[] {
    return this.shared.slice(0, this.own);
  }

  /** The same rows, in parts that at least halve in length, so that there are few. */
  private tidy(): Rows {
    const { earlier } = this;
    if (earlier === undefined || earlier.own > 2 * this.own) return this;
    return new Rows(earlier.ownRows().concat(this.ownRows()), earlier.earlier).tidy();
  }
}
