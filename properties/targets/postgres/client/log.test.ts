import { expect, test } from 'vitest';
import { ServerLog } from './log.js';
import { describeWarning } from './warnings.js';

/** The log arrives a character at a time. */
function findingsIn(code: string, routine: string, message: string) {
  const log = new ServerLog();
  const entry = `> WARNING:  ${code}: ${message}\n> HINT:  None.\n> LOCATION:  ${routine}, a.c:1\n`;
  for (const character of entry) log.write(character);
  expect(log.lines).toEqual([`WARNING:  ${message}`, 'HINT:  None.']);
  return log.takeWarnings().map(describeWarning);
}

test.each([
  ['25P01', 'EndTransactionBlock', 'there is no transaction in progress'],
  ['01000', 'vacuum_rel', 'skipping "a leak" --- cannot vacuum non-tables'],
  ['01000', 'lazy_scan_heap', 'relation "t" page 1 is uninitialized --- fixing'],
  ['57P02', 'quickdie', 'terminating connection because of crash of another server process'],
])('%s in %s is expected', (code, routine, message) => {
  expect(findingsIn(code, routine, message)).toEqual([]);
});

test.each([
  ['01000', 'EndTransactionBlock', 'something else', ''],
  ['25P01', 'CheckTransactionBlock', 'there is no transaction in progress', ''],
  ['01000', 'AbortTransaction', 'AbortTransaction while in COMMIT state', ''],
  ['01000', 'LockRelease', "you don't own a lock of type RowExclusiveLock", ''],
  ['01000', 'lazy_scan_heap', 'page is not marked all-visible in relation "t--"', ' of damage'],
  [
    '01000',
    'PrintRelCacheLeakWarning',
    'relcache reference leak: relation "t" not closed',
    ' of a leak',
  ],
  ['01000', 'ResourceOwnerReleaseAll', 'resource was not closed: relation "t"', ' of a leak'],
  ['01000', 'AtEOXact_Snapshot', 'snapshot 0x55d0 still active', ' of a leak'],
])('%s in %s is not: %s', (code, routine, message, topic) => {
  expect(findingsIn(code, routine, message)).toEqual([`the server warns${topic}: ${message}`]);
});

test("a session's errors are left out, and those of other processes are not", () => {
  const log = new ServerLog();
  log.write('> ERROR:  22012: a\n\tb\n> CONTEXT:  c\nERROR:  58030: d\nDETAIL:  e\n');
  expect(log.lines).toEqual(['ERROR:  d', 'DETAIL:  e']);
});

test('a client that is turned away is not why the server has not started', () => {
  const log = new ServerLog();
  log.write('> FATAL:  57P03: the database system is not yet accepting connections\n');
  log.write('FATAL:  58P02: could not create file "base/5/1": File exists\n');
  expect(log.refusal).toBe('FATAL: could not create file "base/5/1": File exists');
});
