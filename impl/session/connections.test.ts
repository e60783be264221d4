import { test } from 'vitest';
import { copy, expectScript } from '../session.testing.js';

const READER = '\n-- @connection 1\n';
const WRITER = '\n-- @connection 0\n';
const HOLD = `${READER} BEGIN ISOLATION LEVEL REPEATABLE READ;`;

test('a snapshot dates from the first query, and only REPEATABLE READ keeps it', () =>
  expectScript(`
    CREATE TABLE t (k int);
    ${HOLD} ${WRITER} INSERT INTO t VALUES (1); BEGIN; INSERT INTO t VALUES (2);
    ${READER} SELECT k FROM t;                      -- => 1
    ${WRITER} DELETE FROM t WHERE k = 1; COMMIT; VACUUM FREEZE t;
    ${READER} SELECT k FROM t;                      -- => 1
    COMMIT; BEGIN; SELECT k FROM t;                 -- => 2
    ${WRITER} DELETE FROM t;
    ${READER} SELECT count(*) FROM t;               -- => 0`));

test('an old snapshot sees the new catalog, frozen rows, and nothing of truncated storage', () =>
  expectScript(`
    CREATE TABLE emptied AS SELECT 1 AS k; CREATE TABLE frozen AS SELECT 1 AS k;
    ${HOLD} SELECT 0;                               -- => 0
    ${WRITER} BEGIN; TRUNCATE emptied, frozen; INSERT INTO emptied VALUES (2);
    ${copy('frozen', [3], '(FREEZE)')} ALTER TABLE frozen ADD v int DEFAULT 7; COMMIT;
    ${READER} SELECT count(*) FROM emptied;         -- => 0
    SELECT * FROM frozen;                           -- => 3|7`));

test("a reader's lock fails the writer's DDL, until the reader fails too", () =>
  expectScript(`
    CREATE TABLE t (k int);
    ${HOLD} SELECT * FROM t;
    ${WRITER} INSERT INTO t VALUES (1); TRUNCATE t; -- => error 55P03
    ${READER} SELECT 1 / 0;                         -- => error 22012
    ${WRITER} BEGIN; SELECT * FROM t; TRUNCATE t;   -- => 1`));

test('an error frees the locks of the innermost subtransaction only', () =>
  expectScript(`
    CREATE TABLE a AS SELECT 1 AS k; CREATE TABLE b AS SELECT 2 AS k;
    BEGIN; SAVEPOINT s; TRUNCATE a; RELEASE s; SAVEPOINT s; TRUNCATE a, b;
    ${READER} SELECT * FROM b;                      -- => error 55P03
    ${WRITER} SELECT 1 / 0;                         -- => error 22012
    ${READER} SELECT * FROM b; SELECT * FROM a;     -- => 2, error 55P03
    -- @crash
    INSERT INTO a VALUES (3); SELECT sum(k) FROM a; -- => 4`));
