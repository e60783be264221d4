import { describe, expect, test } from 'vitest';
import { Model } from '../../../model/model.js';
import {
  ALL_FEATURES,
  FEATURE_TABLE,
  type Profile,
  featuresNeededBy,
  withheld,
} from '../../../traces/features.js';
import { times } from '../../../traces/generate/dice.js';
import { generateTrace } from '../../../traces/generate/generate.js';
import { readScript } from '../../../traces/sql/read.js';
import { withSubject } from '../../targets/open.js';
import { runCampaign } from '../campaign.js';
import { BATCHES } from './batches.js';
import { RememberingModel } from '../../core/remembering-model.js';
import { BOUNDARIES, boundariesOf } from './boundaries.js';
import { statementsOf } from './loads.js';
import { PAGES } from './pages.js';
import { ROUTING } from './routing.js';

const TIMEOUT = { timeout: 120_000 };

test.each([
  ['a', 18],
  ['b', 15],
])(
  'the first hundred traces of seed %s on release %i reach every boundary and use every feature',
  TIMEOUT,
  (seed, release) => {
    const profile: Profile = { limits: 'postgres', release, serverSettings: true };
    const without = withheld(profile);
    const needsLater: readonly string[] = release < 17 ? [BATCHES.skips, BATCHES.byMarker] : [];
    const missing = new Set([
      ...BOUNDARIES.filter((name) => !needsLater.includes(name)),
      ...ALL_FEATURES.filter(
        (each) => !without.includes(each) && FEATURE_TABLE[each].usedBy.length > 0,
      ),
    ]);
    for (let index = 0; index < 100 && missing.size > 0; index++) {
      const trace = generateTrace({ seed, index, profile, newOracle: () => new Model(release) });
      for (const name of boundariesOf(trace, new RememberingModel(release))) missing.delete(name);
      for (const name of trace.operations.flatMap(featuresNeededBy)) missing.delete(name);
    }
    expect([...missing]).toEqual([]);
  },
);

test("a campaign counts boundaries only where the limits are a server's", async () => {
  const counted = (limits: Profile['limits']): Promise<string[]> =>
    withSubject('model', {}, async (subject) => {
      const { situations } = await runCampaign({
        subject: { ...subject, profile: { limits } },
        seed: 'counted',
        finished: ({ traces }) => traces === 2,
        onFailure: async () => 'new',
      });
      return BOUNDARIES.filter((name) => name in situations);
    });
  expect(await counted('postgres')).not.toEqual([]);
  expect(await counted('shrunken')).toEqual([]);
});

describe('a written script', () => {
  const TABLE = 'CREATE TABLE t (k int, pad text)';

  async function reached(definitions: string, lines: readonly string[]): Promise<string[]> {
    const script = `${definitions};\nCOPY t FROM STDIN;\n${lines.join('\n')}\n\\.\n`;
    return boundariesOf(
      (await readScript(Buffer.from(script), 's.sql')).trace,
      new RememberingModel(18),
    );
  }

  test.each([
    [998, []],
    [999, [BATCHES.rowShort]],
    [1000, [BATCHES.rowsFull]],
    [1001, [BATCHES.rowPast]],
    [1002, []],
  ])('of %i rows', async (rows, expected) => {
    expect(
      await reached(
        TABLE,
        times(rows, () => '1\tsome text'),
      ),
    ).toEqual(expected);
  });

  test.each([
    [1999, []],
    [2000, [PAGES.untoasted]],
    [2001, [PAGES.toasted]],
  ])('with a value of %i bytes', async (bytes, expected) => {
    expect(await reached(TABLE, [`1\t${'x'.repeat(bytes)}`])).toEqual(expected);
  });

  function ranges(count: number): string {
    const leaf = (at: number): string =>
      `CREATE TABLE p${at} PARTITION OF t FOR VALUES FROM (${at * 10}) TO (${at * 10 + 10})`;
    return [`${TABLE} PARTITION BY RANGE (k)`, ...times(count, leaf)].join(';\n');
  }

  test.each([
    [14, 10, []],
    [15, 10, [ROUTING.short]],
    [16, 9, []],
    [16, 0, [ROUTING.lowerBound]],
    [16, 10, [ROUTING.upperBound]],
    [16, 11, [ROUTING.otherRange]],
  ])('with a run of %i rows and then the key %i', async (run, key, expected) => {
    expect(await reached(ranges(2), [...times(run, () => '5\tx'), `${key}\tx`])).toEqual(expected);
  });

  test.each([
    [31, []],
    [32, [BATCHES.buffersFull]],
    [33, [BATCHES.evicted, BATCHES.returned]],
  ])('whose rows go round %i partitions', async (count, expected) => {
    const lines = times(1040, (at) => `${(at % count) * 10}\tx`);
    expect(await reached(ranges(count), lines)).toEqual(expected);
  });
});

test('a sequence that a prepared transaction has made is followed through a crash', async () => {
  const script = `BEGIN; CREATE TABLE t (k int, n serial); PREPARE TRANSACTION 'x';
-- @crash
COMMIT PREPARED 'x'; INSERT INTO t VALUES (1);`;
  const { trace } = await readScript(Buffer.from(script), 'test.sql');
  const outcomes = [...statementsOf(trace.operations, new RememberingModel(18))].map(
    ({ outcome }) => outcome,
  );
  expect(outcomes.at(-1)).toEqual({ kind: 'count', count: 1 });
});
