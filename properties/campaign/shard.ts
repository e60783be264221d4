/** A campaign's traces are dealt out in turn, so a shard needs to know nothing of the others. */
export interface Shard {
  /** From 0. */
  readonly index: number;
  readonly count: number;
}

/** As many as a Kubernetes Indexed Job can run at once. */
export const MAX_SHARDS = 100_000;

export const WHOLE: Shard = { index: 0, count: 1 };

/** The campaign's index of the trace at a position in the shard. */
export function indexAt({ index, count }: Shard, position: number): number {
  return index + position * count;
}

/** How many of a campaign's first traces fall to the shard. */
export function shareOf({ index, count }: Shard, traces: number): number {
  return Math.ceil((traces - index) / count);
}
