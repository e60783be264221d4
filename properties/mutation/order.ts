/** Most mutants are reached by hundreds of traces, and there is time for only some. Which, then? */

/** What the run without mutants has shown. */
export interface Survey {
  readonly steps: Readonly<Record<string, number>>;
  /** By mutant, the traces that reach it. Mutants are numbered in the order of the source. */
  readonly reachedBy: Readonly<Record<string, readonly string[]>>;
}

const NEIGHBOURS = 15;
const RECENT_KILLERS = 12;
const TRACES_PER_RARE_BRANCH = 6;

/**
 * First the traces that killed the last mutants, then those that take the rarest branches nearby,
 * then the other killers, and then the rest. `killers` has the latest first.
 */
export function likeliestFirst(
  mutant: string,
  candidates: readonly string[],
  killers: readonly string[],
  { reachedBy }: Survey,
): string[] {
  const allowed = new Set(candidates);
  const among = (ids: readonly string[]): string[] => ids.filter((id) => allowed.has(id));
  const first = Number(mutant) - NEIGHBOURS;
  const rare = Array.from({ length: 2 * NEIGHBOURS + 1 }, (_, at) => reachedBy[first + at] ?? [])
    .filter(({ length }) => length < candidates.length / 2)
    .sort((a, b) => a.length - b.length)
    .flatMap((ids) => among(ids).slice(0, TRACES_PER_RARE_BRANCH));
  const proven = among(killers);
  return [...new Set([...proven.slice(0, RECENT_KILLERS), ...rare, ...proven, ...candidates])];
}
