import { expect, test } from 'vitest';
import type { Outcome } from '../../traces/language/outcome.js';
import { FaultyTarget } from '../targets/faulty.testing.js';
import { withSubject } from '../targets/open.js';
import { runCampaign } from './campaign.js';

const TRACES = 20;

async function campaignOnMiscountingTarget(keepGoing: boolean) {
  const miscount = (outcome: Outcome): Outcome =>
    outcome.kind === 'count' ? { kind: 'count', count: outcome.count + 1 } : outcome;
  const failures: { signature: string; index: number }[] = [];
  const tally = await withSubject('model', {}, (subject) =>
    runCampaign({
      subject: { ...subject, target: new FaultyTarget(miscount) },
      seed: 'miscount',
      keepGoing,
      finished: ({ traces }) => traces === TRACES,
      onFailure: async ({ finding }, index) => {
        failures.push({ signature: finding.signature, index });
        return 'new';
      },
    }),
  );
  return { tally, failures };
}

test('a campaign stops at its first failure', async () => {
  const { tally, failures } = await campaignOnMiscountingTarget(false);
  expect(failures.map(({ index }) => index)).toEqual([tally.traces - 1]);
});

test('a campaign that keeps going hands over every failure, since bugs may share a signature', async () => {
  const { tally, failures } = await campaignOnMiscountingTarget(true);
  expect(tally.traces).toBe(TRACES);
  expect(failures.length).toBeGreaterThan(1);
  expect(new Set(failures.map(({ signature }) => signature)).size).toBeLessThan(failures.length);
});
