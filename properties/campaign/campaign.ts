import { setImmediate } from 'node:timers/promises';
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
  /**
   * Gets each failing trace, until it calls one with that signature new: a known bug may share its
   * signature with any other. It may use the target, as shrinking does.
   */
  readonly onFailure: (failure: Counterexample, index: number) => Promise<'known' | 'new'>;
  readonly onProgress?: (tally: Tally) => void;
}

export async function runCampaign(campaign: Campaign): Promise<Tally> {
  const { subject, seed } = campaign;
  const tally = new Tally();
  const signatures = new Set<string>();
  for (let index = 0; ; index++) {
    const trace = campaignTrace(subject, seed, index);
    const sightings = subject.probe?.restart();
    const result = await checkTrace(trace, subject.target);
    tally.add(trace, result, sightings);
    campaign.onProgress?.(tally);

    const { finding } = result;
    if (finding && !signatures.has(finding.signature)) {
      const verdict = await campaign.onFailure({ trace, finding }, index);
      if (verdict === 'new') signatures.add(finding.signature);
    }
    if ((signatures.size > 0 && !campaign.keepGoing) || campaign.finished(tally)) return tally;
    // The engine never waits for anything, which would starve timers and output.
    await setImmediate();
  }
}
