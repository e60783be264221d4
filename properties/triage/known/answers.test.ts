/** For each known bug: the wrong answer that real servers give, its other forms, and near misses. */
import { describe, expect, test } from 'vitest';
import { DONE, type Outcome } from '../../../traces/language/outcome.js';
import { KNOWN_BUGS } from './bugs.js';
import { type Case, nameOf, scriptOf } from './server.testing.js';

const error = (sqlstate: string, message: string): Outcome => ({
  kind: 'error',
  sqlstate,
  message,
});
const count = (n: number): Outcome => ({ kind: 'count', count: n });
const rows = (...all: (string | number | null)[][]): Outcome => ({
  kind: 'rows',
  rows: all.map((row) => row.map((value) => (value === null ? null : String(value)))),
});

/** What differs from the bug's own case. `edit` replaces text in its script. */
type Variant = Partial<Case> & { edit?: [string | RegExp, string] };

interface Entry extends Omit<Case, 'sql'> {
  readonly known?: Record<string, Variant>;
  readonly news: Record<string, Variant>;
}

const OTHER = { answer: error('XX000', 'raised by a trigger') };
const ALWAYS = { always: true };
const NO_MINIMAL_WAL: Variant = { edit: ['-- @set wal_level=minimal', ''] };
const END = /\n$/;
const MISSING_BLOCK = 'could not read block 1 in file "base/5/16390": read only 0 of 8192 bytes';
const draw = (n: number) => `INSERT INTO t (v) SELECT g FROM generate_series(1, ${n}) g;`;
const SECOND_DRAW = 'INSERT INTO t (v) VALUES (2);';
const zeros = (record: string) =>
  `FATAL: invalid page pd_lower 0 pd_upper 0 pd_special 0\nCONTEXT:  WAL redo at 0/162EB18 for ${record}: flags 1`;
const unindexed = (index: string) =>
  `${index}: ERROR XX001: heap tuple (0,1) from table "t" lacks matching index tuple within index "${index}"`;

const AFTER_DROP: Variant = { edit: ['IN (1);', 'IN (1); DROP TABLE one;'] };
const OUT_OF_BOUNDS = error('23514', 'new row for relation "leaf" violates partition constraint');

const FIRED = error('P0001', 'fired');
const LAST_INSERT = /^INSERT INTO \w+ .*VALUES \(1\)$/;
const atLine = (line: number, sqlstate: string, message = ''): Outcome => ({
  ...error(sqlstate, message),
  line,
});
/** For a bug that is told by its control trace. */
const NOT_CURED = {
  'an answer that is wrong without the cause too': ALWAYS,
  'an internal error': OTHER,
};

const UNEXPANDED = error('XX000', 'unexpected virtual generated column reference');
const NULL_IN_DOMAIN = error('23502', 'domain required does not allow null values');

const ENTRIES: Record<string, Entry> = {
  'self-reference-unchecked-in-partition': {
    version: '17.0',
    at: /^DELETE/,
    answer: count(1),
    news: {
      'a fixed release': { version: '17.5' },
      'a key that came after the partition': {
        edit: [
          / REFERENCES t([^]*)INSERT/,
          '$1ALTER TABLE t ADD FOREIGN KEY (up) REFERENCES t; INSERT',
        ],
      },
      'an answer that is wrong without the key too': { always: true, answer: count(2) },
      'an internal error': OTHER,
    },
  },
  'key-to-partitions-is-left-behind': {
    version: '17.0',
    at: /^DELETE/,
    answer: count(1),
    known: { 'a branch that the fix has not reached': { version: '14.23' } },
    news: {
      'no DETACH': { edit: [/ALTER.*/, ''] },
      'a key to a plain table': { edit: [/ PARTITION BY LIST \(k\);\n.*/, ';'] },
      'an answer that is wrong without the key too': { always: true, answer: count(2) },
    },
  },
  'detach-fails-on-own-key': {
    version: '16.0',
    at: /DETACH/,
    answer: error('XX000', 'could not find ON INSERT check triggers of foreign key constraint 1'),
    known: {
      'release 12': { version: '12.2', answer: error('XX000', 'tuple already updated by self') },
    },
    news: {
      'no key': { edit: [/ \(FOREIGN KEY.*t \(k\)\)/, ''] },
      'a fixed release': { version: '16.9' },
      'another internal error': OTHER,
    },
  },
  'detach-drops-parts-of-key': {
    version: '18.6',
    at: /^INSERT/,
    answer: count(1),
    known: {
      'a lost constraint': {
        at: /DETACH/,
        answer: error('XX000', 'cache lookup failed for constraint 16400'),
      },
    },
    news: {
      'no DETACH': { edit: [/ALTER.*/, ''] },
      'a key to the parent': { edit: ['REFERENCES p1', 'REFERENCES p'] },
      'an internal error': OTHER,
    },
  },
  'added-column-skips-foreign-key': {
    version: '18.6',
    at: /^ALTER/,
    answer: DONE,
    news: {
      'a default of its own': { edit: ['GENERATED ALWAYS AS IDENTITY', 'DEFAULT 1'] },
      'a key in an action of its own': {
        edit: [' REFERENCES', ', ADD FOREIGN KEY (r) REFERENCES'],
      },
    },
  },
  'copy-omits-null-domain': {
    version: '18.6',
    at: /^COPY/,
    answer: count(1),
    known: {
      'the second writer': { edit: ['COPY', '-- @writer 2\nCOPY'] },
      "a domain's default of NULL": { edit: ['NOT NULL', 'NOT NULL DEFAULT NULL'] },
    },
    news: {
      "the column's own NOT NULL": { edit: ['v required', 'v int NOT NULL'] },
      'a default': { edit: ['v required', 'v required DEFAULT NULL'] },
      'a NULL in the data': { edit: [/\(k\) FROM STDIN;\n1/, 'FROM STDIN;\n1\t\\N'] },
      ...NOT_CURED,
    },
  },
  'added-column-lacks-domain-default': {
    version: '17.4',
    at: /^SELECT/,
    answer: rows([1, null]),
    news: {
      "a default of the column's own": { edit: ['v d', 'v d DEFAULT 7'] },
      'a domain with a constraint': { edit: ['DEFAULT 7', 'DEFAULT 7 NOT NULL'] },
      'a fixed release': { version: '17.5' },
      ...NOT_CURED,
    },
  },
  'generated-domain-refuses-insert': {
    version: '17.0',
    at: /^INSERT/,
    answer: NULL_IN_DOMAIN,
    news: {
      'another domain': { answer: error('23502', 'domain other does not allow null values') },
      'a default': { edit: ['GENERATED ALWAYS AS (k) STORED', 'DEFAULT 1'] },
      COPY: { edit: [/INSERT.*/, 'COPY t FROM STDIN;\n1\n\\.'], at: /^COPY/ },
      'an internal error': OTHER,
    },
  },
  'generated-domain-has-wrong-type': {
    version: '18.6',
    at: /^INSERT/,
    answer: error('42804', 'attribute 2 of type record has wrong type'),
    news: {
      'no domain': { edit: ['v d', 'v int'] },
      'an earlier release': { version: '17.4' },
      'an internal error': OTHER,
    },
  },
  'refresh-takes-column-for-alias': {
    version: '12.2',
    at: /^REFRESH/,
    answer: error('42883', 'operator does not exist'),
    news: {
      'another name': { edit: ['newdata', 'v'] },
      'a plain REFRESH': { edit: ['CONCURRENTLY', ''] },
      'an internal error': OTHER,
    },
  },
  'refresh-merges-rows-with-null': {
    version: '18.6',
    at: /^REFRESH/,
    answer: DONE,
    news: {
      'two rows that differ': { edit: [/NULL\);\nREFRESH/, '2);\nREFRESH'] },
      'a row that was not there before': {
        edit: [/\(1, NULL\);\nREFRESH/, '(2, NULL), (2, NULL);\nREFRESH'],
      },
      'rows without a NULL': { edit: [/NULL/g, '0'] },
    },
  },
  'subpartition-keeps-old-bounds': {
    version: '13.2',
    at: /^INSERT INTO leaf VALUES \(2/,
    answer: OUT_OF_BOUNDS,
    news: { 'a fixed release': { version: '13.5' }, ...NOT_CURED },
  },
  'open-copy-fills-old-default': {
    version: '12.2',
    at: /^COPY/,
    answer: count(1),
    news: {
      'a wrong count': { answer: count(2) },
      'no default partition': { edit: [/CREATE TABLE rest.*/, ''] },
      'an internal error': OTHER,
    },
  },
  'foreign-batch-skips-check-option': {
    version: '14.1',
    at: /^INSERT/,
    answer: count(2),
    news: { 'no batches': { edit: [", batch_size '10'", ''] }, ...NOT_CURED },
  },
  'array-hash-lacks-collation': {
    version: '12.2',
    at: /^INSERT/,
    answer: error('42P22', 'could not determine which collation to use for string hashing'),
    news: { 'plain text': { edit: ['text[]', 'text'] }, 'an internal error': OTHER },
  },
  'create-as-execute-lacks-if-not-exists': {
    version: '10.6',
    at: /^CREATE/,
    answer: error('42601', 'syntax error at or near "EXECUTE"'),
    news: { 'a plain CREATE': { edit: ['IF NOT EXISTS', ''] }, 'an internal error': OTHER },
  },
  'explain-ignores-if-not-exists': {
    version: '13.2',
    at: /IF NOT EXISTS/,
    answer: error('42P07', 'relation "t" already exists'),
    news: { 'no EXPLAIN': { edit: ['EXPLAIN ANALYZE', ''] }, 'an internal error': OTHER },
  },
  'set-logged-repeats-serial': {
    version: '18.6',
    at: /sequence/,
    answer: rows([1]),
    news: {
      'a sequence that was always logged': { edit: ['UNLOGGED TABLE', 'TABLE'] },
      'a checkpoint since': { edit: ['-- @crash', 'CHECKPOINT;\n-- @crash'] },
      'a sequence that is back at its start': { answer: rows([null]) },
    },
  },
  'unsynced-init-fork-stops-recovery': {
    version: '18.6',
    at: /crash/,
    answer: 'FATAL: could not create file "base/5/16390": File exists',
    news: {
      'a kill': { edit: ['-- @set bulkcheck.witness=power_loss', ''] },
      'a crash that loses nothing': { edit: ['diskSeed=24', 'restart'] },
      'a recovery that fails after a kill too': ALWAYS,
      'a logged table': { edit: ['UNLOGGED', ''] },
      'a checkpoint since': { edit: ['-- @crash', 'CHECKPOINT;\n-- @crash'] },
    },
  },
  'empty-file-is-not-synced': {
    version: '12.2',
    at: /^SELECT/,
    answer: error('58P01', 'could not open file "base/5/16390": No such file or directory'),
    news: {
      ...NOT_CURED,
      'no checkpoint': { edit: ['CHECKPOINT;', ''] },
      'a crash that loses nothing': { edit: ['@crash', '@crash restart'] },
    },
  },
  'moved-page-is-torn': {
    version: '18.6',
    at: /crash/,
    answer: 'FATAL: invalid page in block 0 of relation "pg_tblspc/16386/PG_18/5/16390"',
    news: {
      'full WAL': NO_MINIMAL_WAL,
      'no change after the move': { edit: ['INSERT INTO t VALUES (2);', ''] },
      'a page that is torn after a checkpoint too': ALWAYS,
    },
  },
  'standby-keeps-lock-of-savepoint': {
    version: '10.6',
    at: /standby/,
    answer: 't: a new snapshot on the standby gets ERROR 55P03 instead of 0 rows',
    news: {
      'no savepoint': { edit: ['SAVEPOINT s;', ''] },
      'a lock that stays without savepoints too': ALWAYS,
      'a lost row': { answer: 't: a new snapshot on the standby gets 1 missing row' },
    },
  },
  'cluster-leaks-index-of-empty-view': {
    version: '18.6',
    at: /^CLUSTER/,
    answer: 'the server warns of a leak: resource was not closed: relation "i"',
    news: {
      'a view with data': { edit: [' WITH NO DATA', ''] },
      'another relation': {
        answer: 'the server warns of a leak: resource was not closed: relation "m"',
      },
    },
  },
  'unlogged-sequence-is-not-redone': {
    version: '15.18',
    at: /sequence/,
    answer: error('XX000', 'bad magic number in sequence "t_id_seq": 00000000'),
    known: {
      'a torn page': { answer: error('XX001', 'invalid page in block 0 of relation base/5/1') },
    },
    news: {
      ...NOT_CURED,
      'a logged sequence': { edit: ['UNLOGGED', ''] },
      'a kill': { edit: ['@crash promote', '@crash'] },
    },
  },
  'decoding-sends-rows-of-refresh': {
    version: '10.6',
    at: /standby/,
    answer: 'decoding gives 1 extra change, such as ["INSERT","pg_temp_16390","k","1"]',
    news: {
      'rows that come without a REFRESH too': ALWAYS,
      'a row of the view itself': {
        answer: 'decoding gives 1 extra change, such as ["INSERT","m"]',
      },
    },
  },
  'force-all-passes-outside-csv': {
    version: '17.0',
    at: /^COPY/,
    answer: count(1),
    news: { 'another count': { answer: count(2) }, 'a release with the fix': { version: '17.1' } },
  },
  'freeze-passes-through-partitions': {
    version: '10.6',
    at: /^COPY/,
    answer: count(1),
    news: { 'another count': { answer: count(0) }, 'an internal error': OTHER },
  },
  'copy-splits-escaped-character': {
    version: '12.2',
    at: /^COPY/,
    answer: count(1),
    news: {
      ...NOT_CURED,
      'a character that is not escaped': { edit: ["'\\\\\\xb3", "'\\xb3"] },
      'one that follows a second byte': { edit: ["'\\\\\\xb3", "'\\xb3\\\\\\xb3"] },
    },
  },
  'copy-blames-later-line-for-size': {
    version: '18.6',
    at: /^COPY/,
    answer: atLine(3, '54000', 'row is too big: size 9032, maximum size 8160'),
    news: {
      'no line': { answer: atLine(0, '54000', 'row is too big: size 9032, maximum size 8160') },
      'a line past the data': {
        answer: atLine(9, '54000', 'row is too big: size 9032, maximum size 8160'),
      },
      "an index's limit": { answer: atLine(3, '54000', 'index row requires 9016 bytes') },
    },
  },
  'copy-miscounts-lines-of-batch': {
    version: '10.6',
    at: /^COPY/,
    answer: atLine(3, '23505'),
    news: {
      'a later line': { answer: atLine(5, '23505') },
      'another error': { answer: atLine(3, '23514') },
      'rows of one line each': { edit: ['b\nc', 'bc'], answer: atLine(2, '23505') },
    },
  },
  'transition-table-takes-foreign-rows': {
    version: '14.1',
    at: /^INSERT/,
    answer: count(1),
    news: {
      'another count': { answer: count(0) },
      'an internal error': OTHER,
      'an error that comes without the trigger too': { answer: error('23505', ''), always: true },
    },
  },
  'foreign-batch-hides-rows-from-trigger': {
    version: '14.1',
    at: /^SELECT k/,
    answer: rows([2, 0]),
    news: {
      ...NOT_CURED,
      'no batches': { edit: ["'10'", "'1'"] },
      'a trigger that reads no table': { edit: ['(SELECT count(*) FROM orders)', '2'] },
    },
  },
  'attach-refuses-statement-trigger': {
    version: '14.1',
    at: /ATTACH/,
    answer: error('0A000', 'trigger "g" prevents table "one" from becoming a partition'),
    news: { 'no transition table': { edit: ['REFERENCING NEW TABLE AS added', ''] } },
  },
  'switch-misses-statement-trigger': {
    version: '13.2',
    at: /DISABLE/,
    answer: error('42704', 'trigger "g" for table "one" does not exist'),
    news: {
      'a row trigger': { edit: ['STATEMENT', 'ROW'] },
      'an older release': { version: '12.2' },
    },
  },
  'switch-reaches-wrong-triggers': {
    version: '13.2',
    at: LAST_INSERT,
    answer: count(1),
    news: { ...NOT_CURED, 'no DISABLE': { edit: [/ALTER.*/, ''] } },
  },
  'new-partition-enables-trigger': {
    version: '12.2',
    at: LAST_INSERT,
    answer: FIRED,
    news: { ...NOT_CURED, 'an older partition': { edit: [/(ALTER.*)\n(.*)/, '$2\n$1'] } },
  },
  'detached-partition-keeps-trigger': {
    version: '12.2',
    at: LAST_INSERT,
    answer: FIRED,
    known: {
      'a row that the trigger has logged': {
        edit: [
          /CREATE FUNCTION(.*)RAISE[^;]*/s,
          'CREATE TABLE log (k int); CREATE FUNCTION$1INSERT INTO log VALUES (1); RETURN NEW',
        ],
        at: /^SELECT \* FROM log/,
        answer: rows([1]),
      },
      'a second ATTACH': {
        edit: [/INSERT INTO one.*/, 'ALTER TABLE t ATTACH PARTITION one DEFAULT;'],
        at: /ATTACH/,
        answer: error('42710', 'trigger "g" for relation "one" already exists'),
      },
    },
    news: {
      ...NOT_CURED,
      'a table that was no partition': {
        edit: ['INSERT INTO one', 'CREATE TABLE other (k int); INSERT INTO other'],
      },
    },
  },
  'partition-option-drops-not-null': {
    version: '10.6',
    at: /^INSERT/,
    answer: count(1),
    news: { ...NOT_CURED, 'a partition without options': { edit: ['(amount DEFAULT 5)', ''] } },
  },
  'attach-keeps-identity-from-subpartitions': {
    version: '18.6',
    at: /^INSERT/,
    answer: error('23502', ''),
    news: {
      ...NOT_CURED,
      'a partition that is made later': { edit: [/(.*leaf P.*)\n(.*)/, '$2\n$1'] },
    },
  },
  'overridden-default-raises-internal-error': {
    version: '13.2',
    at: /^INSERT/,
    answer: error('XX000', 'cannot set value in column 1 to DEFAULT'),
    news: { 'no DEFAULT': { edit: ['(DEFAULT)', '(1)'] }, 'another internal error': OTHER },
  },
  'undone-move-corrupts-index': {
    version: '18.6',
    at: /VALUES \(2\)/,
    answer: error('23505', ''),
    known: {
      'a check of the index': { at: /storage/, answer: 't_pkey: gives 3 rows' },
      "a move that the runner's own ROLLBACK undoes": {
        edit: [/ROLLBACK;[^]*/, ''],
        at: /storage/,
        answer: 't_pkey: gives 1 rows',
      },
    },
    news: {
      'an answer that is wrong with a new index too': ALWAYS,
      'a move that is still open': { edit: ['ROLLBACK;', ''] },
      'a move that no load follows': { edit: ['INSERT INTO t VALUES (1);\nROLLBACK', 'ROLLBACK'] },
      'a move that commits': { edit: ['ROLLBACK;', 'COMMIT; DELETE FROM t;'] },
      'a check of another relation': { at: /storage/, answer: 'other: gives 3 rows' },
    },
  },
  'gist-subtracts-infinite-dates': {
    version: '18.6',
    at: /infinity/,
    answer: error('22008', 'cannot subtract infinite dates'),
    news: { 'a B-tree': { edit: ['USING gist', ''] }, 'an error without the index too': ALWAYS },
  },
  'brin-keeps-toast-pointer': {
    version: '12.2',
    at: /short/,
    answer: error('XX000', 'missing chunk number 0 for toast value 16390 in pg_toast_16384'),
    news: { 'a hash index': { edit: ['brin', 'hash'] }, 'another internal error': OTHER },
  },
  'brin-forgets-nulls': {
    version: '14.1',
    at: /storage/,
    answer: 't_k_idx: gives other rows than the table for 1 values of k',
    news: {
      'a hash index': { edit: ['brin', 'hash'] },
      'a fault of any index': ALWAYS,
      'a table with no NULL': { edit: ['(NULL)', '(1)'] },
    },
  },
  'copy-where-reads-generated-column': {
    version: '16.0',
    at: /^COPY/,
    answer: count(0),
    known: {
      'a row that NULL lets through': { edit: ['twice > 0', 'twice IS NULL'], answer: count(1) },
      "the data's own error": { edit: ['\n1\n', '\nx\n'], answer: error('22P02', '') },
      'a virtual column': { version: '18.0', edit: ['STORED', 'VIRTUAL'], answer: UNEXPANDED },
    },
    news: {
      "a virtual column's error for a stored one": { version: '18.0', answer: UNEXPANDED },
      'a row that NULL does not let through': { answer: count(1) },
      'an error that the data does not give': { answer: error('22P02', '') },
      'an internal error': OTHER,
    },
  },
  'copy-where-fails-on-negation': {
    version: '18.6',
    at: /^COPY/,
    answer: error('XX000', 'cache lookup failed for function 0'),
    known: {
      'an ordinary role on 14': {
        version: '14.23',
        answer: error('42883', 'function with OID 0 does not exist'),
      },
      'an ordinary role on 16': {
        version: '16.0',
        answer: error('3D000', 'function with OID 0 does not exist'),
      },
      'an ordinary role on 17': {
        version: '17.10',
        answer: error('42704', 'function with OID 0 does not exist'),
      },
      'a translated message': {
        version: '14.23',
        language: 'de_DE.UTF-8',
        answer: error('42883', 'Funktion mit OID 0 existiert nicht'),
      },
      'a comparison with false': { edit: ['NOT k > 0', '(k > 0) = false'] },
      'NOT over OR': { edit: ['NOT k > 0', 'NOT (k IS NULL OR k > 0)'] },
      'data that a deferrable key refuses': {
        edit: ['(k int);', '(k int, UNIQUE (k) DEFERRABLE); INSERT INTO t VALUES (0);'],
      },
      'data that a foreign key refuses': {
        edit: [
          'TABLE t (k int)',
          'TABLE r (k int UNIQUE); CREATE TABLE t (k int REFERENCES r (k))',
        ],
      },
    },
    news: {
      'another internal error': OTHER,
      'another function': { answer: error('XX000', 'cache lookup failed for function 16390') },
      'another missing function': { answer: error('42883', 'function f() does not exist') },
      'a negation of no comparison': { edit: ['NOT k > 0', 'NOT k::boolean'] },
      'a negation of constants': { edit: ['NOT k > 0', 'NOT 1 > 2'] },
      'a COPY that fails before it starts': { edit: ['STDIN', 'STDIN (FREEZE)'] },
      'a release with the fix': { version: '15.20' },
    },
  },
  'copy-evaluates-unneeded-default': {
    version: '16.0',
    at: /^COPY/,
    answer: error('22001', 'value too long for type character varying(3)'),
    known: {
      'an infinite date': {
        edit: ["'too' || 'long'", "'2000-01-01' - 'infinity'::date"],
        answer: error('22008', 'cannot subtract infinite dates'),
      },
      'a function whose table has gone': {
        edit: [
          /CREATE.*/,
          `CREATE TABLE gone (k int);
          CREATE FUNCTION f() RETURNS bigint VOLATILE LANGUAGE sql AS $$$$ SELECT count(*) FROM gone $$$$;
          CREATE TABLE t (v text DEFAULT f()); DROP TABLE gone;`,
        ],
        answer: error('42P01', 'relation "gone" does not exist'),
      },
    },
    news: {
      'another message': { answer: error('22001', 'raised by a trigger') },
      'another error': { answer: error('22012', 'division by zero') },
      'a sound default': { edit: [" || 'long'", ''] },
    },
  },
  'copy-reads-past-partition-end': {
    version: '16.0',
    at: /^COPY/,
    answer: error('XX001', MISSING_BLOCK),
    news: {
      'other damage': {
        answer: error('XX001', 'invalid page in block 1 of relation base/5/16390'),
      },
      'a load in batches': { edit: [/CREATE TRIGGER.*/, ''] },
    },
  },
  'copy-syncs-missing-storage': {
    version: '10.6',
    at: /^COPY/,
    answer: error('58P01', 'could not open file "base/5/16390": No such file or directory'),
    news: {
      'another file': {
        answer: error('58P01', 'could not access file "my_extension": No such file or directory'),
      },
      'a table that is not new': { edit: ['BEGIN;', ''] },
      'full WAL': NO_MINIMAL_WAL,
    },
  },
  'copy-counts-skipped-view-rows': {
    version: '18.6',
    at: /^COPY/,
    answer: count(1),
    known: {
      'rows that WHERE drops': { edit: ['STDIN;', 'STDIN WHERE k > 0;\n0\n2'], answer: count(2) },
    },
    news: {
      'more than the rows': { answer: count(2) },
      'some of the rows': { edit: ['STDIN;', 'STDIN;\n2'] },
      'a row that WHERE drops': { edit: ['STDIN;', 'STDIN WHERE k > 0;\n0'], answer: count(2) },
    },
  },
  'view-rows-ignore-table-default': {
    version: '10.6',
    at: /^SELECT \* FROM t/,
    answer: rows([null], [1]),
    known: {
      'a NOT NULL column': {
        edit: ['DEFAULT 7', 'NOT NULL DEFAULT 7'],
        at: /^INSERT/,
        answer: error('23502', ''),
      },
    },
    news: {
      'another value': { answer: rows([8], [1]) },
      'a lost row': { answer: rows([null]) },
      'an internal error': { ...OTHER, at: /^INSERT/ },
    },
  },
  'nested-default-keeps-old-bounds': {
    version: '18.6',
    at: /^INSERT INTO leaf VALUES \(1/,
    answer: count(1),
    known: {
      'a row that a dropped sibling had claimed': { ...AFTER_DROP, answer: OUT_OF_BOUNDS },
      'a later such row, after one that went to a fresh leaf': {
        edit: [
          /INSERT INTO leaf VALUES \(1, 0\);/,
          'DROP TABLE one; CREATE TABLE fresh PARTITION OF rest DEFAULT;\nCOPY p FROM STDIN;\n1\t1\n1\t0\n\\.',
        ],
        at: /^COPY/,
        answer: { ...OUT_OF_BOUNDS, line: 2 },
      },
    },
    news: {
      'a row that its own bounds rule out': { edit: ['(1, 0)', '(1, 5)'] },
      'a wrong count': { answer: count(2) },
      'a CHECK that fails': { ...AFTER_DROP, answer: error('23514', 'violates check constraint') },
      'a row that no sibling has claimed': {
        edit: ['IN (1);', 'IN (2); DROP TABLE one;'],
        answer: OUT_OF_BOUNDS,
      },
      'a row that is taken with a fresh cache too': ALWAYS,
    },
  },
  'attach-leaves-claimed-rows-in-default': {
    version: '18.6',
    at: /ATTACH/,
    answer: DONE,
    news: {
      'a claimed NULL': { edit: ['p VALUES (1)', 'p VALUES (NULL)'] },
      "a stray row of the new partition's": { edit: ['one (k int);', 'one AS SELECT 9 AS k;'] },
      'a list without NULL': { edit: ['(1, NULL)', '(1, 2)'] },
    },
  },
  'attach-to-view-raises-internal-error': {
    version: '12.2',
    at: /ATTACH/,
    answer: error('XX000', '"v" is not a partitioned table or index'),
    news: { 'another internal error': OTHER },
  },
  'attach-misreads-default-partition': {
    version: '11.3',
    at: /ATTACH PARTITION one/,
    answer: error('42804', 'attribute 2 of type rest has wrong type'),
    known: {
      'a column of the same type': {
        edit: [/bigint/g, 'int'],
        answer: error(
          '23514',
          'updated partition constraint for default partition would be violated by some row',
        ),
      },
    },
    news: {
      'an internal error': OTHER,
      'an error that only the right type gives': {
        answer: error(
          '23514',
          'updated partition constraint for default partition would be violated by some row',
        ),
      },
      'a key in its place': { edit: ['rest (k int, v bigint)', 'rest (v bigint, k int)'] },
    },
  },
  'pruning-skips-hash-partition': {
    version: '12.2',
    at: /^SELECT/,
    answer: rows(),
    known: { 'a DELETE': { edit: ['SELECT k', 'DELETE'], at: /^DELETE/, answer: count(0) } },
    news: {
      'another row': { answer: rows([18]) },
      'a query without WHERE': { edit: [' WHERE k IS NOT NULL', ''] },
      'a row that is really lost': ALWAYS,
    },
  },
  'pruning-skips-default-partition': {
    version: '17.10',
    at: /^SELECT/,
    answer: rows(),
    news: {
      "another partition's row": {
        edit: [/p VALUES \(0\)([^]*)k = 1/, 'p VALUES (0), (-1)$1k = -1'],
      },
      'no test for NULL': { edit: ['k IS NOT NULL AND', ''] },
      'a row that is really lost': ALWAYS,
    },
  },
  'skipped-wal-repeats-serial': {
    version: '18.6',
    at: /sequence/,
    answer: rows([1]),
    known: {
      'an open transaction': { edit: ['-- @crash', `BEGIN; ${draw(100)}\n-- @crash`] },
      'a statement that is cut off': { edit: ['-- @crash', `${draw(100)}\n-- @crash atCall=1`] },
      '32 values': { edit: [SECOND_DRAW, draw(32)] },
      "a configuration's WAL level": {
        ...NO_MINIMAL_WAL,
        serverSettings: { WAL_Level: 'Minimal' },
      },
    },
    news: {
      '33 values': { edit: [SECOND_DRAW, draw(33)] },
      'a position before the commit': { edit: ['VALUES (1)', 'VALUES (1), (1)'] },
      'a position after the commit': { edit: [SECOND_DRAW, draw(5)], answer: rows([2]) },
      'an unused sequence': { answer: rows([null]) },
      'a sequence that is first used later': { edit: [/BEGIN;|COMMIT;/g, ''] },
      'a checkpoint since the commit': { edit: ['COMMIT;', 'COMMIT; CHECKPOINT;'] },
      'a page that is synced, not logged': {
        edit: ['BEGIN;', '-- @set wal_skip_threshold=0\nBEGIN;'],
      },
      'full WAL': NO_MINIMAL_WAL,
      "a configuration's WAL level": { serverSettings: { WAL_Level: 'replica' } },
    },
  },
  'added-serial-stays-logged': {
    version: '16.1',
    at: /sequence/,
    answer: rows([1]),
    known: { 'the values that are logged ahead': { answer: rows([33]) } },
    news: {
      'more than are logged ahead': { answer: rows([34]) },
      'a column that came with the table': { edit: [/\);\nALTER.*/, ', n serial);'] },
      'a release with the fix': { version: '16.3' },
    },
  },
  'amcheck-misses-plain-key': {
    version: '16.0',
    at: /storage/,
    answer: unindexed('t_k_v_key'),
    news: {
      'an index without the column': {
        edit: ['UNIQUE (k, v)', 'UNIQUE (k, v), UNIQUE (k)'],
        answer: unindexed('t_k_key'),
      },
      'other damage': {
        answer: 't_k_v_key: ERROR XX002: item order invariant violated for index "t_k_v_key"',
      },
      'an entry that is really lost': ALWAYS,
    },
  },
  'aborted-unlogged-storage-stops-recovery': {
    version: '18.6',
    at: /crash/,
    answer: 'FATAL: could not create file "base/5/16390": File exists',
    known: { 'a statement that fails': { edit: ['ROLLBACK;', 'SELECT 1 / 0;'] } },
    news: {
      'another fork': { answer: 'FATAL: could not create file "base/5/16390_init": File exists' },
      'a commit': { edit: ['ROLLBACK;', 'COMMIT;'] },
      'a checkpoint since': { edit: ['ROLLBACK;', 'ROLLBACK; CHECKPOINT;'] },
    },
  },
  'consistency-check-stops-recovery': {
    version: '15.20',
    at: /crash/,
    answer: zeros('Heap2/VISIBLE'),
    known: {
      '18 without checksums': { version: '18.6' },
      'an index that was built without WAL': {
        edit: ['CREATE', '-- @set wal_level=minimal\nCREATE'],
        answer: zeros('Gist/PAGE_UPDATE'),
      },
      'a heap that was moved without WAL': {
        edit: [
          /(CREATE[^]*?)DELETE/,
          '-- @set wal_level=minimal\n$1ALTER TABLE t SET TABLESPACE spare;\nDELETE',
        ],
        answer: zeros('Heap/DELETE'),
      },
    },
    news: {
      'a heap that was not moved': {
        edit: ['CREATE', '-- @set wal_level=minimal\nCREATE'],
        answer: zeros('Heap/DELETE'),
      },
      'an index with all of its WAL': { answer: zeros('Gist/PAGE_UPDATE') },
      'another record': { answer: zeros('Heap2/MULTI_INSERT') },
      'another complaint': { answer: 'FATAL: inconsistent page found\nCONTEXT:  Heap2/VISIBLE' },
      'no VACUUM that cuts the page off': { edit: ['DELETE FROM t;\nVACUUM t;', ''] },
      'a page that is really lost': ALWAYS,
    },
  },
  'skipped-wal-loses-rows': {
    version: '11.3',
    at: /^SELECT \* FROM t/,
    answer: rows(),
    known: {
      'a redo that fails': { at: /crash/, answer: 'PANIC: invalid max offset number' },
      'a transaction that is prepared': {
        edit: [/COMMIT;.*/s, "PREPARE TRANSACTION 'x';\n-- @crash\nCOMMIT PREPARED 'x';"],
      },
      'an INSERT before the COPY': {
        edit: ['TRUNCATE t;', 'INSERT INTO t VALUES (2);'],
        answer: rows([2]),
      },
      'a DELETE that is cut off': {
        edit: [
          /TRUNCATE t;(.*)-- @crash/s,
          'INSERT INTO t VALUES (2);$1DELETE FROM t;\n-- @crash atCall=1',
        ],
        answer: rows([2]),
      },
      "a configuration's WAL level": {
        ...NO_MINIMAL_WAL,
        serverSettings: { wal_level: 'minimal' },
      },
    },
    news: {
      'a changed row': { answer: rows([2]) },
      'another table': {
        edit: ['COMMIT;', 'CREATE TABLE u AS SELECT 1 AS k; COMMIT;'],
        at: /^SELECT \* FROM u/,
      },
      'an internal error': OTHER,
      'another failure of recovery': {
        at: /crash/,
        answer: 'PANIC: could not locate a valid checkpoint record',
      },
      'a complaint about the storage of another table': {
        at: /storage/,
        answer: 'u: ERROR XX001: damaged',
      },
      'no logged change': { edit: ['TRUNCATE t;', ''] },
      'a checkpoint since': { edit: ['COMMIT;', 'COMMIT; CHECKPOINT;'] },
      'full WAL': NO_MINIMAL_WAL,
      'rows that full WAL loses too': ALWAYS,
      'rows that a checkpoint does not save': {
        ...ALWAYS,
        serverSettings: { wal_level: 'minimal' },
      },
    },
  },
  'unbatched-copy-is-not-synced': {
    version: '12.3',
    at: /^SELECT \* FROM t/,
    answer: rows(),
    news: {
      'a load in batches': { edit: [/CREATE TRIGGER.*/, ''] },
      'a table that is not new': { edit: [/^(BEGIN|COMMIT);/gm, ''] },
      'rows that full WAL loses too': ALWAYS,
    },
  },
  'generated-constant-lacks-collation': {
    version: '18.6',
    at: /^CREATE/,
    answer: error('42P22', 'could not determine which collation to use for string comparison'),
    news: {
      'another message': { answer: error('42P22', 'no collation was derived for column "b"') },
      'a release from before it came': { version: '16.1' },
      'a comparison of numbers': { edit: ["'a' < 'b'", '1 < 2'] },
      'a comparison with a column': { edit: [/\(b(.*)'a'/, '(v text, b$1v'] },
    },
  },
  'transition-table-lacks-generated-values': {
    version: '18.6',
    at: /^SELECT \* FROM log/,
    answer: rows([null]),
    known: {
      'dropped columns of different widths': {
        edit: [
          /\) PARTITION BY([^]*)leaf \((.*), k int\);/,
          ', gone int) PARTITION BY$1leaf (k int, $2, gone text); ALTER TABLE p DROP gone; ALTER TABLE leaf DROP gone;',
        ],
      },
      'a sum of the log': { edit: ['* FROM log', 'sum(twice) FROM log'], at: /^SELECT sum/ },
      'a copy of the log': {
        edit: ['SELECT * FROM log', 'CREATE TABLE kept AS SELECT twice FROM log; DROP TABLE log'],
        at: /^SELECT \* FROM kept/,
      },
      'a log that refuses NULL': {
        edit: ['log (twice int', 'log (twice int NOT NULL'],
        at: /^INSERT/,
        answer: error('23502', ''),
      },
    },
    news: {
      'another value': { answer: rows([3]) },
      'a lost row': { answer: rows() },
      'NULL in a plain column': {
        edit: [/log \(twice int\)([^]*)SELECT twice/, 'log (k int, twice int)$1SELECT k, twice'],
        answer: rows([null, 2]),
      },
      'an error that the log cannot raise': { at: /^INSERT/, answer: error('23502', '') },
      'NULL in the leaf': { at: /^SELECT \* FROM leaf/, answer: rows([null, 1]) },
      'a count of the log': {
        edit: ['* FROM log', 'count(*) FROM log'],
        at: /^SELECT count/,
        answer: rows([0]),
      },
      "a leaf with its parent's layout": { edit: [/leaf \((.*), k int\)/, 'leaf (k int, $1)'] },
      'a NULL that stays after a BEFORE trigger': ALWAYS,
    },
  },
  'partition-generates-from-wrong-columns': {
    version: '12.3',
    at: /^SELECT \* FROM leaf/,
    answer: rows([1, 7, 7]),
    known: {
      'a column of another type': {
        edit: ['other int', 'other bigint'],
        at: /^INSERT/,
        answer: error('42804', 'attribute 2 of type leaf has wrong type'),
      },
    },
    news: {
      'a wrong plain column': { answer: rows([7, 7, 7]) },
      'a lost row': { answer: rows() },
      'an internal error': { ...OTHER, at: /^INSERT/ },
      'a death': { at: /^INSERT/, answer: 'the server died: terminated by signal 11' },
      'another table': {
        edit: [END, '\nCREATE TABLE u AS SELECT 1 AS k;'],
        at: /^SELECT \* FROM u/,
        answer: rows([2]),
      },
      'a dropped column that moves nothing': { edit: [/gone int, (.*STORED)/, '$1, gone int'] },
      'a value that is wrong in an attached table too': ALWAYS,
    },
  },
  'generated-copy-is-corrupted': {
    version: '12.2',
    at: /^SELECT \* FROM leaf/,
    answer: rows(['one', 'x'], ['two', 'two'], ['three', '']),
    known: {
      'a garbled length': {
        answer: error('XX000', 'invalid memory alloc request size 18446744073709551613'),
      },
      'a death': {
        at: /^COPY/,
        answer: 'the server died: terminated by signal 11: Segmentation fault',
      },
    },
    news: {
      'a wrong column before it': {
        answer: rows(['x', 'one'], ['two', 'two'], ['three', 'three']),
      },
      'a lost row': { answer: rows(['one', 'one'], ['two', 'two']) },
      'another internal error': OTHER,
      'a death in another statement': {
        at: /ATTACH/,
        answer: 'the server died: terminated by signal 11',
      },
      'a value that is wrong when it is no copy too': ALWAYS,
    },
  },
};

test('every known bug has its answer and its near misses here', () => {
  expect(Object.keys(ENTRIES).sort()).toEqual(KNOWN_BUGS.map(({ name }) => name).sort());
});

describe.for(Object.entries(ENTRIES).map(([bug, entry]) => ({ bug, entry })))(
  '$bug',
  ({ bug, entry }) => {
    const nameWith = ({ edit, ...variant }: Variant) => {
      // Without its comments, and without rows that only a real server needs.
      const script = scriptOf(bug)
        .replace(/^-- [^@'\\].*\n/gm, '')
        .replace('20000', '2');
      const sql = edit ? script.replace(...edit) : script;
      expect(sql === script).toBe(edit === undefined);
      return nameOf({ ...entry, sql, ...variant });
    };

    test.for(Object.entries({ 'its own script': {}, ...entry.known }))(
      'is known with %s',
      async ([, variant]) => {
        expect(await nameWith(variant)).toBe(bug);
      },
    );

    test.for(Object.entries(entry.news))('does not cover %s', async ([, variant]) => {
      expect(await nameWith(variant)).toBeUndefined();
    });
  },
);
