import assert from 'node:assert';
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runCampaign } from '../campaign/campaign.js';
import { Failures } from '../campaign/failures.js';
import { verdictOn } from '../cli/exit.js';
import { describeSummary } from '../report/summary-text.js';
import { summarise } from '../report/summary.js';
import { checkTrace } from '../runner/check.js';
import { scratchDirectory, traceOf } from '../script.testing.js';
import { FaultyTarget, hidingRows } from '../targets/faulty.testing.js';
import type { Subject } from '../targets/subject.js';
import type { Target } from '../targets/target.js';
import { identify } from './identify.js';
import { type KnownBug, bugsOfVersion } from './known-bug.js';

const BUG: KnownBug = {
  name: 'example',
  affects: [{ from: '9.6', before: '14.10' }, { from: '17.0' }],
  signature: /./,
  matches: () => true,
};

function subjectWith(bug: Partial<KnownBug>, target: Target): Subject {
  const profile = { limits: 'shrunken' } as const;
  const knownBugs = [{ ...BUG, ...bug }];
  return { name: 'faulty', target, profile, unchecked: [], knowsLanguage: true, knownBugs };
}

test('a bug applies from its first version up to its fix', () => {
  const versions = ['9.5', '10.0', '14.9', '14.10', '16.3', '17.0', '19.0'];
  const affected = versions.filter((version) => bugsOfVersion([BUG], version).length > 0);
  expect(affected).toEqual(['10.0', '14.9', '17.0', '19.0']);
});

test('a failure is known only by what is left of its trace after shrinking', async () => {
  const usesVacuum: KnownBug['matches'] = ({ trace }) =>
    trace.operations.some(({ kind }) => kind === 'vacuum');
  const trace = await traceOf('VACUUM; CREATE TABLE t AS SELECT 1 AS k;');
  const nameOn = async (target: Target, signature = /missing-rows/, limitMs = Infinity) => {
    const { finding } = await checkTrace(trace, target);
    assert(finding);
    const subject = subjectWith({ signature, matches: usesVacuum }, target);
    return (await identify({ trace, finding }, subject, limitMs))?.name;
  };
  const afterVacuum: FaultyTarget = hidingRows(() => afterVacuum.log.includes('VACUUM'));
  expect(await nameOn(afterVacuum)).toBe('example');
  expect(await nameOn(afterVacuum, /missing-rows/, 0)).toBeUndefined();
  expect(await nameOn(afterVacuum, /extra-rows/)).toBeUndefined();
  expect(await nameOn(hidingRows(() => true))).toBeUndefined();
});

/** Every trace fails with one signature, and only the first few failures are the known bug. */
async function campaign(knownFailures: number) {
  const target = new FaultyTarget();
  let seen = 0;
  target.reset = () => Promise.reject(new Error('wedged'));
  const subject = subjectWith({ matches: () => seen <= knownFailures }, target);
  const directory = scratchDirectory();
  const failures = new Failures(subject, { directory, shrinkLimitMs: Infinity });
  const tally = await runCampaign({
    subject,
    seed: 'known',
    finished: ({ traces }) => traces === 4,
    onProgress: () => seen++,
    onFailure: async (original) =>
      (await failures.add(original)).failure.knownBug ? 'known' : 'new',
  });
  const summary = summarise({ subject, seed: '', tally, failures: failures.saved, elapsedMs: 0 });
  return { summary, files: readdirSync(directory) };
}

test('a known bug is saved once, stops nothing, and leaves the exit status 0', async () => {
  const { summary, files } = await campaign(Infinity);
  expect(summary).toMatchObject({ traces: 4, failures: [{ known: true, bug: 'example' }] });
  expect(files).toHaveLength(2);
  expect(verdictOn(summary.failures)).toBe(0);
  expect(describeSummary(summary)).toMatch(/PASS.*apart from 1 known bug/);
});

test('a bug that shows without shrinking is not shrunk a second time', async () => {
  const trace = await traceOf('CHECKPOINT; CREATE TABLE t AS SELECT 1 AS k;');
  const target = hidingRows(() => true);
  const { finding } = await checkTrace(trace, target);
  assert(finding);
  const options = { directory: scratchDirectory(), shrinkLimitMs: Infinity };
  const failures = new Failures(subjectWith({ showsUnshrunk: true }, target), options);
  expect((await failures.add({ trace, finding })).failure.trace.operations).toHaveLength(1);
  target.log.length = 0;
  const repeat = await failures.add({ trace, finding });
  expect(repeat).toMatchObject({ repeats: true, failure: { knownBug: { name: 'example' } } });
  expect(target.log).toEqual([]);
});

test('a known bug hides no other failure with its signature', async () => {
  const { summary } = await campaign(2);
  const signature = summary.failures[0]?.signature;
  expect(summary).toMatchObject({
    traces: 3,
    failures: [{ known: true }, { known: false, signature }],
  });
  expect(verdictOn(summary.failures)).toBe(1);
});
