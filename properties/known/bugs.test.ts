import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { DONE, type Outcome } from '../../traces/language/outcome.js';
import { loadInlined } from '../cli/source.js';
import { configFile } from '../configuration/file.testing.js';
import { loadConfiguration } from '../configuration/load.js';
import { checkTrace } from '../runner/check.js';
import { findingOf } from '../runner/finding.js';
import { traceOf } from '../script.testing.js';
import { adjusted } from '../targets/adjust.js';
import { FaultyTarget } from '../targets/faulty.testing.js';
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

test('a failed consistency check is excused only for a vacuumed page of zeros', async () => {
  // The last VACUUM comes after the crash, and so excuses nothing.
  const nameFor = async (sql: string, fatal: string, record: string) => {
    const trace = await traceOf(`CREATE TABLE t (k int); ${sql}\n-- @crash\nVACUUM;`);
    const message = `FATAL:  ${fatal}\n\t\nCONTEXT:  WAL redo at 0/162EB18 for ${record}: flags 1`;
    const finding = findingOf({
      property: 'recovery',
      index: 2,
      operation: trace.operations[2],
      expected: DONE,
      observed: { kind: 'exception', message },
    });
    return recognise(KNOWN_BUGS, { trace, finding })?.name;
  };
  const zeros = 'invalid page pd_lower 0 pd_upper 0 pd_special 0';
  expect(await nameFor('VACUUM;', zeros, 'Heap2/VISIBLE')).toBe('consistency-check-stops-recovery');
  expect(await nameFor('CHECKPOINT;', zeros, 'Heap2/VISIBLE')).toBeUndefined();
  expect(await nameFor('VACUUM;', zeros, 'Heap2/MULTI_INSERT')).toBeUndefined();
  expect(await nameFor('VACUUM;', 'inconsistent page found', 'Heap2/VISIBLE')).toBeUndefined();
});

class BackAtOne extends FaultyTarget {
  constructor() {
    super((outcome, { kind }) =>
      kind === 'readSequence' ? { kind: 'rows', rows: [['1']] } : outcome,
    );
  }

  async interrupt() {
    return undefined;
  }
}

const draw = (count: number) => `INSERT INTO t (k) SELECT g FROM generate_series(1, ${count}) g;`;

test.for([
  { committed: 2, end: `BEGIN; ${draw(100)}\n-- @crash`, name: 'skipped-wal-repeats-serial' },
  { committed: 2, end: `${draw(100)}\n-- @crash atCall=1`, name: 'skipped-wal-repeats-serial' },
  { committed: 33, end: '-- @crash', name: 'skipped-wal-repeats-serial' },
  { committed: 34, end: '-- @crash', name: undefined },
])(
  'a serial back at 1 after $committed committed values and $end is $name',
  async ({ committed, end, name }) => {
    const trace = await traceOf(`-- @set wal_level=minimal
      CREATE TABLE t (id serial, k int); ${draw(committed)}\n${end}`);
    const finding = (await checkTrace(trace, new BackAtOne())).finding!;
    expect(finding.expected).toEqual({ kind: 'rows', rows: [[String(committed)]] });
    expect(recognise(KNOWN_BUGS, { trace, finding })?.name).toBe(name);
  },
);

test.for([
  { configured: 'minimal', set: 'replica', name: 'skipped-wal-repeats-serial' },
  { configured: 'replica', set: 'minimal', name: undefined },
])(
  "a configuration's wal_level=$configured counts, not the trace's",
  async ({ configured, set, name }) => {
    const trace = await traceOf(`-- @set wal_level=${set}
    CREATE TABLE t (id serial, k int); ${draw(2)}\n-- @crash`);
    const finding = (await checkTrace(trace, new BackAtOne())).finding!;
    const configuration = loadConfiguration(
      configFile({ serverSettings: { wal_level: configured } }),
    );
    const server = { ...(await openSubject('model', {})), knownBugs: KNOWN_BUGS };
    const { knownBugs } = adjusted(server, {}, configuration);
    expect(recognise(knownBugs!, { trace, finding })?.name).toBe(name);
  },
);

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
