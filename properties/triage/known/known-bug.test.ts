import assert from 'node:assert';
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runCampaign } from '../../campaign/campaign.js';
import { summarise } from '../../campaign/summary.js';
import { verdictOn } from '../../cli/exit.js';
import { checkTrace } from '../../core/run-trace.js';
import type { Target } from '../../core/target.js';
import { findingFiles } from '../../report/finding-files.js';
import { describeSummary } from '../../report/summary-text.js';
import { scratchDirectory, traceOf } from '../../script.testing.js';
import { FaultyTarget, hidingRows } from '../../targets/faulty.testing.js';
import type { Subject } from '../../targets/subject.js';
import { Failures } from '../group.js';
import { knownBugsOf } from './bugs.js';
import { type KnownBug, incidentsOf } from './known-bug.js';
import { knowingOnly, scriptOf } from './server.testing.js';

const BUG: KnownBug = {
  name: 'example',
  affects: [{ from: '9.6', before: '14.10' }, { from: '17.0' }],
  predicts: () => true,
};

function subjectOf(target: Target): Subject {
  const profile = { limits: 'shrunken' } as const;
  return {
    name: 'faulty',
    target,
    profile,
    unchecked: [],
    knowsLanguage: true,
    postgresVersion: '10.6',
  };
}

function subjectWith(bug: Partial<KnownBug>, target: Target): Subject {
  knowingOnly({ ...BUG, ...bug });
  return subjectOf(target);
}

test('a bug applies from its first version up to its fix', () => {
  const versions = ['9.5', '10.0', '14.9', '14.10', '16.3', '17.0', '19.0'];
  const affected = versions.filter(
    (postgresVersion) => knownBugsOf({ postgresVersion }, [BUG]).length > 0,
  );
  expect(affected).toEqual(['10.0', '14.9', '17.0', '19.0']);
});

test('a known bug is known without shrinking', async () => {
  const trace = await traceOf(`CHECKPOINT; ${scriptOf('view-rows-ignore-table-default')}`);
  const target = new FaultyTarget((outcome) =>
    outcome.kind === 'rows'
      ? { ...outcome, rows: outcome.rows.map(([k]) => [k === '7' ? null : k!]) }
      : outcome,
  );
  const { finding } = await checkTrace(trace, target);
  assert(finding);
  const subject = subjectOf(target);
  const failures = new Failures(subject, {
    store: findingFiles(scratchDirectory(), subject),
    shrinkLimitMs: Infinity,
  });
  expect((await failures.add({ trace, finding })).failure).toMatchObject({
    knownBug: { name: 'view-rows-ignore-table-default' },
    trace,
    cutShort: true,
  });
});

test('an entry sees the state that the target is in, not the one that the model would choose', async () => {
  const trace = await traceOf(`CREATE TABLE t (k int);\n-- @crash atCall=1
    CREATE TABLE t (v text); INSERT INTO t VALUES (1);`);
  // The crash cuts off the first CREATE TABLE before its commit.
  const target = Object.assign(
    hidingRows(() => true),
    { interrupt: async () => undefined },
  );
  const { finding, steps } = await checkTrace(trace, target);
  assert(finding);
  const incidents = incidentsOf({ trace, finding, steps }, subjectWith({}, target));
  expect(incidents.map(({ model }) => model.catalog.tables.get('t')!.columns[0]!.name)).toEqual([
    'v',
  ]);
});

/** Every trace fails with one signature, and only the first few failures are the known bug. */
async function campaign(knownFailures: number) {
  const target = new FaultyTarget();
  let seen = 0;
  target.reset = () => Promise.reject(new Error('wedged'));
  const subject = subjectWith({ predicts: () => seen <= knownFailures }, target);
  const directory = scratchDirectory();
  const failures = new Failures(subject, {
    store: findingFiles(directory, subject),
    shrinkLimitMs: Infinity,
  });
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

test('a known bug is saved once, stops nothing, and is no divergence', async () => {
  const { summary, files } = await campaign(Infinity);
  expect(summary).toMatchObject({ traces: 4, failures: [{ known: true, bug: 'example' }] });
  expect(files).toHaveLength(2);
  expect(verdictOn(summary.failures)).toBe(0);
  expect(describeSummary(summary)).toMatch(/known bugs +example/);
});

test("a known bug's second sighting runs nothing", async () => {
  const trace = await traceOf('CHECKPOINT; CREATE TABLE t AS SELECT 1 AS k;');
  const target = hidingRows(() => true);
  const { finding } = await checkTrace(trace, target);
  assert(finding);
  const subject = subjectWith({}, target);
  const store = findingFiles(scratchDirectory(), subject);
  const failures = new Failures(subject, { store, shrinkLimitMs: Infinity });
  expect(await failures.add({ trace, finding })).toMatchObject({ repeats: false });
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
