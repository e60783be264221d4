import { type KnownBug, recogniseUnshrunk } from '../known/known-bug.js';
import type { Counterexample } from '../shrink/shrink.js';
import type { Subject } from '../targets/subject.js';
import { type SaveOptions, type SavedFailure, discard, shrinkAndSave } from './failure.js';

/** What a campaign has found. Of each known bug, only the first sighting is kept. */
export class Failures {
  readonly saved: SavedFailure[] = [];

  constructor(
    private readonly subject: Subject,
    private readonly options: SaveOptions,
  ) {}

  /** Returns the saved failure, which for a known bug seen before is that first sighting. */
  async add(original: Counterexample): Promise<{ failure: SavedFailure; repeats?: KnownBug }> {
    const seen = this.sightingOf(recogniseUnshrunk(this.subject.knownBugs ?? [], original));
    if (seen) return { failure: seen, repeats: seen.knownBug };

    const failure = await shrinkAndSave(original, this.subject, this.options);
    const first = this.sightingOf(failure.knownBug);
    if (first === undefined) this.saved.push(failure);
    else if (first.jsonPath !== failure.jsonPath) discard(failure);
    return { failure: first ?? failure, repeats: first?.knownBug };
  }

  private sightingOf(bug: KnownBug | undefined): SavedFailure | undefined {
    return bug && this.saved.find(({ knownBug }) => knownBug === bug);
  }
}
