import { setImmediate } from 'node:timers/promises';
import type { Trace } from '../../traces/language/trace.js';
import { DEFAULT_CRASH_EFFORT } from '../crash/defaults.js';
import { type Searched, searchCrashes } from '../crash/search.js';
import { checkTrace } from '../runner/check.js';
import type { Counterexample } from '../shrink/shrink.js';
import type { Subject } from '../targets/subject.js';
import { Tally } from './tally.js';
import { campaignTrace } from './trace.js';

export interface Campaign {
  readonly subject: Subject;
  readonly seed: string;
  /** Asked after each trace, so at least one runs. */
  readonly finished: (tally: Tally) => boolean;
  readonly keepGoing?: boolean;
  /** How hard to search each trace for a bad crash, where the target allows. 0 is not at all. */
  readonly crashEffort?: number;
  /**
   * Gets each failing trace, until it calls one with that signature new: a known bug may share its
   * signature with any other. It may use the target, as shrinking does. `searched` says that
   * the trace at `index` fails only with the crash that a search has added.
   */
  readonly onFailure: (
    failure: Counterexample,
    index: number,
    searched: boolean,
  ) => Promise<'known' | 'new'>;
  readonly onProgress?: (tally: Tally) => void;
}

export async function runCampaign(campaign: Campaign): Promise<Tally> {
  const { subject, seed } = campaign;
  const tally = new Tally();
  const signatures = new Set<string>();
  for (let index = 0; ; index++) {
    const trace = campaignTrace(subject, seed, index);
    const sightings = subject.probe?.restart();
    const { result, failure } = await examine(trace, campaign, tally);
    tally.add(trace, result, sightings);
    campaign.onProgress?.(tally);

    if (failure && !signatures.has(failure.finding.signature)) {
      const verdict = await campaign.onFailure(failure, index, result.finding === undefined);
      if (verdict === 'new') signatures.add(failure.finding.signature);
    }
    if ((signatures.size > 0 && !campaign.keepGoing) || campaign.finished(tally)) return tally;
    // The engine never waits for anything, which would starve timers and output.
    await setImmediate();
  }
}

async function examine(
  trace: Trace,
  { subject, crashEffort: effort = DEFAULT_CRASH_EFFORT }: Campaign,
  { crashStates }: Tally,
): Promise<Pick<Searched, 'result' | 'failure'>> {
  if (subject.engine && effort > 0) {
    return searchCrashes(trace, subject.engine, { effort }, (digest) => crashStates.add(digest));
  }
  const result = await checkTrace(trace, subject.target);
  return { result, failure: result.finding && { trace, finding: result.finding } };
}
