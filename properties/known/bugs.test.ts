import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadInlined } from '../cli/source.js';
import { checkTrace } from '../runner/check.js';
import { withSubject } from '../targets/open.js';
import { needsPostgres } from '../targets/postgres/server.testing.js';
import { KNOWN_BUGS } from './bugs.js';
import { identify } from './identify.js';

const CORPUS = join(import.meta.dirname, '../../traces/corpus');
/** A bug of recovery needs the crash to come before the WAL writer's next flush, which is a race. */
const ATTEMPTS = 8;

test('the known bugs and the saved minimal traces go together', () => {
  const saved = readdirSync(CORPUS, { recursive: true, encoding: 'utf8' }).filter((path) =>
    /^known\/.*\.sql$/.test(path),
  );
  expect(saved.sort()).toEqual(KNOWN_BUGS.map(({ name }) => `known/${name}.sql`).sort());
});

describe.each(KNOWN_BUGS)('$name', (bug) => {
  needsPostgres();

  test('is recognised if the installed server is affected, and is absent otherwise', async () => {
    const { trace } = await loadInlined(join(CORPUS, 'known', `${bug.name}.sql`));
    await withSubject('postgres', {}, async (subject) => {
      let finding;
      for (let left = ATTEMPTS; left > 0 && finding === undefined; left--) {
        ({ finding } = await checkTrace(trace, subject.target));
      }
      const seen = finding && ((await identify({ trace, finding }, subject, 60_000)) ?? finding);
      expect(seen).toBe(subject.knownBugs?.find((each) => each === bug));
    });
  });
});
