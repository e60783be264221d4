import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { DONE, type Outcome } from '../../traces/language/outcome.js';
import { loadInlined } from '../cli/source.js';
import { checkTrace } from '../runner/check.js';
import { findingOf } from '../runner/finding.js';
import { traceOf } from '../script.testing.js';
import { openSubject } from '../targets/open.js';
import { needsPostgres } from '../targets/postgres/server.testing.js';
import type { Subject } from '../targets/subject.js';
import { KNOWN_BUGS } from './bugs.js';
import { identify } from './identify.js';
import { recognise } from './known-bug.js';

const CORPUS = join(import.meta.dirname, '../../traces/corpus');
/** A bug of recovery needs the crash to come before the WAL writer's next flush, which is a race. */
const ATTEMPTS = 8;

test('the known bugs and the saved minimal traces go together', () => {
  const saved = readdirSync(CORPUS, { recursive: true, encoding: 'utf8' }).filter((path) =>
    /^known\/.*\.sql$/.test(path),
  );
  expect(saved.sort()).toEqual(KNOWN_BUGS.map(({ name }) => `known/${name}.sql`).sort());
});

test('a near miss of a bug that current releases have is not excused', async () => {
  const nameFor = async (script: string, expected: Outcome, observed: Outcome) => {
    const trace = await traceOf(script);
    const index = trace.operations.length - 1;
    const operation = trace.operations[index];
    const finding = findingOf({ property: 'outcome', index, operation, expected, observed });
    return recognise(KNOWN_BUGS, { trace, finding })?.name;
  };
  const attach = (into: string) =>
    nameFor(
      `CREATE TABLE p (k int) PARTITION BY LIST (k); CREATE TABLE rest PARTITION OF p DEFAULT;
      CREATE TABLE one (k int); INSERT INTO ${into};
      ALTER TABLE p ATTACH PARTITION one FOR VALUES IN (1, NULL);`,
      { kind: 'error', sqlstate: '23514' },
      DONE,
    );
  expect(await attach('rest VALUES (1)')).toBe('attach-leaves-claimed-rows-in-default');
  expect(await attach('one VALUES (9)')).toBeUndefined();

  const copy = (count: number) =>
    nameFor(
      `CREATE VIEW v AS SELECT 0 AS k;
      CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$;
      CREATE TRIGGER g INSTEAD OF INSERT ON v FOR EACH ROW EXECUTE FUNCTION f();
      COPY v FROM STDIN;\n1\n\\.\n`,
      { kind: 'count', count: 0 },
      { kind: 'count', count },
    );
  expect(await copy(1)).toBe('copy-counts-skipped-view-rows');
  expect(await copy(2)).toBeUndefined();
});

describe('on the installed server', () => {
  needsPostgres();
  let subject: Subject | undefined;
  afterAll(() => subject?.target.close());

  test.for(KNOWN_BUGS)(
    '$name is recognised if it is affected, and absent otherwise',
    async (bug) => {
      subject ??= await openSubject('postgres', {});
      const { trace } = await loadInlined(join(CORPUS, 'known', `${bug.name}.sql`));
      const expected = subject.knownBugs?.find((each) => each === bug);
      let finding;
      for (let left = expected ? ATTEMPTS : 1; left > 0 && finding === undefined; left--) {
        ({ finding } = await checkTrace(trace, subject.target));
      }
      const seen = finding && ((await identify({ trace, finding }, subject, 60_000)) ?? finding);
      expect(seen).toBe(expected);
    },
  );
});
