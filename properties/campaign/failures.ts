import type { KnownBug } from '../known/known-bug.js';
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

  async add(original: Counterexample): Promise<{ failure: SavedFailure; repeats?: KnownBug }> {
    const failure = await shrinkAndSave(original, this.subject, this.options);
    const first = this.saved.find(({ knownBug }) => knownBug && knownBug === failure.knownBug);
    if (first === undefined) this.saved.push(failure);
    else if (first.jsonPath !== failure.jsonPath) discard(failure);
    return { failure, repeats: first?.knownBug };
  }
}
