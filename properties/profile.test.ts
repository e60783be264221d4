/** What a profile does to the generator. */
import { expect, test } from 'vitest';
import { Model } from '../model/model.js';
import type { Feature, Profile } from '../traces/generate/features.js';
import { featuresNeededBy } from '../traces/generate/needs.js';
import { isStatement } from '../traces/language/operation.js';
import { traceOf } from './script.testing.js';
import { generated } from './suite.testing.js';

function usesIn(profile: Partial<Profile>): (feature: Feature) => number {
  const needs = [...generated('profile', 15, { limits: 'shrunken', ...profile })].flatMap(
    ({ operations }) => operations.flatMap(featuresNeededBy),
  );
  return (feature) => needs.filter((each) => each === feature).length;
}

test('a focus makes a feature several times as frequent', () => {
  const plain = usesIn({});
  for (const feature of ['ctas', 'hash'] as const) {
    expect(usesIn({ focus: [feature] })(feature)).toBeGreaterThan(2 * plain(feature));
  }
});

test('partitions nest only so deep, even with nesting and attaching in focus', () => {
  expect(usesIn({ focus: ['nestedPartitions', 'attach'] })('attach')).toBeLessThan(15 * 40);
});

test('a release gets no feature that it lacks, even in focus', () => {
  const focus = ['hash', 'generated'] as const;
  expect(focus.map(usesIn({ release: 10, focus }))).toEqual([0, 0]);
  expect(focus.map(usesIn({ release: 12, focus }))).not.toContain(0);
});

const PARENT = 'CREATE TABLE p (k int) PARTITION BY LIST (k);';
const FUNCTION =
  'CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;';
const GENERATED = 'CREATE TABLE t (k int, g int GENERATED ALWAYS AS (k) STORED);';

test.each([
  [10, `${PARENT} CREATE INDEX ON p (k);`],
  [
    10,
    `${PARENT} ${FUNCTION} CREATE TRIGGER g AFTER INSERT ON p FOR EACH ROW EXECUTE FUNCTION f();`,
  ],
  [
    12,
    `${PARENT} ${FUNCTION} CREATE TRIGGER g BEFORE INSERT ON p FOR EACH ROW EXECUTE FUNCTION f();`,
  ],
  [
    12,
    'CREATE TABLE t (k int); BEGIN; ALTER TABLE t ADD n serial; COPY t FROM STDIN (FREEZE);\n\\.\n',
  ],
  [13, `${GENERATED} INSERT INTO t VALUES (1, 1);`],
  [14, `${GENERATED} ALTER TABLE t DROP k;`],
  [14, 'CREATE UNLOGGED TABLE t (k serial);'],
  [14, 'CREATE TABLE t (k int); COPY t FROM STDIN (HEADER);\n\\.\n'],
])('%i is the last release to differ on %s', async (last, script) => {
  const statements = (await traceOf(script)).operations.filter(isStatement);
  const hazardOn = (release: number) => {
    const model = new Model(release);
    return statements.map((statement) => model.execute(statement).hazard).at(-1);
  };
  expect(hazardOn(last)).toContain(`PostgreSQL ${last}, unlike 15`);
  expect(hazardOn(last + 1)).toBeUndefined();
});
