/** A bug of real PostgreSQL releases. The model stays right, and the failure is reported as known. */
import type { Finding } from '../runner/finding.js';
import type { Counterexample } from '../shrink/shrink.js';

/** From one version, such as `14.0`, up to but not including another. Open while there is no fix. */
export interface Versions {
  readonly from: string;
  readonly before?: string;
}

export interface KnownBug {
  /** A built-in bug has its minimal trace in `traces/corpus/known/NAME.sql`. A configuration's has none. */
  readonly name: string;
  readonly affects: readonly Versions[];
  /** The signatures under which it shows. Other bugs have them too, so `matches` decides. */
  readonly signature: RegExp;
  /** Set if `matches` is narrow enough for a trace of any length, which then need not be shrunk. */
  readonly showsUnshrunk?: true;
  /** Sees the shrunk trace, in which everything that is left plays a part in the failure. */
  readonly matches: (shrunk: Counterexample) => boolean;
}

export function bugsOfVersion(bugs: readonly KnownBug[], version: string): KnownBug[] {
  const isBefore = (other: string): boolean =>
    version.localeCompare(other, 'en', { numeric: true }) < 0;
  return bugs.filter(({ affects }) =>
    affects.some(({ from, before }) => !isBefore(from) && (!before || isBefore(before))),
  );
}

/** The bugs as they show on a server whose WAL level is fixed, whatever a trace sets. */
export function bugsAtWalLevel(bugs: readonly KnownBug[], level?: string): readonly KnownBug[] {
  if (level === undefined) return bugs;
  const wal_level = level.toLowerCase() === 'minimal' ? 'minimal' : 'replica';
  return bugs.map((bug) => ({
    ...bug,
    matches: ({ trace, finding }) =>
      bug.matches({ trace: { ...trace, settings: { ...trace.settings, wal_level } }, finding }),
  }));
}

/** The bugs that a finding could turn out to be, once its trace is shrunk. */
export function suspects(bugs: readonly KnownBug[], { signature }: Finding): KnownBug[] {
  return bugs.filter((bug) => bug.signature.test(signature));
}

export function recogniseUnshrunk(
  bugs: readonly KnownBug[],
  failure: Counterexample,
): KnownBug | undefined {
  return recognise(bugs, { ...failure, cutShort: true });
}

/** Where shrinking ran out of time, a bug's ingredients may be in the trace by chance. */
export function recognise(
  bugs: readonly KnownBug[],
  shrunk: Counterexample & { readonly cutShort?: boolean },
): KnownBug | undefined {
  return suspects(bugs, shrunk.finding).find(
    (bug) => (bug.showsUnshrunk || !shrunk.cutShort) && bug.matches(shrunk),
  );
}
