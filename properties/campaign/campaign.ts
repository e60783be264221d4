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
   * Gets each failing trace, since bugs may share a signature, and says whether it is news, which
   * ends a campaign that does not keep going. It may use the target, as shrinking does. `searched`
   * says that the trace at `index` fails only with the crash that a search has added.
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
  for (let index = 0; ; index++) {
    const trace = campaignTrace(subject, seed, index);
    const sightings = subject.probe?.restart();
    const { result, failure } = await examine(trace, campaign, tally);
    tally.add(trace, result, sightings);
    campaign.onProgress?.(tally);

    const searched = result.finding === undefined;
    const verdict = failure && (await campaign.onFailure(failure, index, searched));
    if ((verdict === 'new' && !campaign.keepGoing) || campaign.finished(tally)) return tally;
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
