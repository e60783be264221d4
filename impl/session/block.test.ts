import { test } from 'vitest';
import { copy, expectScript } from '../session.testing.js';

const FREEZE = copy('t', [1], '(FREEZE)');

test('savepoints need a block, and a name that is set', () =>
  expectScript(`
    SAVEPOINT a;                                    -- => error 25P01
    RELEASE a;                                      -- => error 25P01
    ROLLBACK TO a;                                  -- => error 25P01
    BEGIN; SAVEPOINT a; SAVEPOINT b; ROLLBACK TO a;
    RELEASE b;                                      -- => error 3B001
    RELEASE a;                                      -- => error 25P02
    SAVEPOINT c;                                    -- => error 25P02
    ROLLBACK TO c;                                  -- => error 3B001
    ROLLBACK TO a; RELEASE a; SELECT 1;             -- => 1
    ROLLBACK TO a;                                  -- => error 3B001
    SELECT 1;                                       -- => error 25P02`));

test('ROLLBACK TO undoes rows and DDL back to the latest savepoint of that name', () =>
  expectScript(`
    BEGIN; CREATE TABLE t (k int); INSERT INTO t VALUES (1);
    SAVEPOINT a; INSERT INTO t VALUES (2);
    SAVEPOINT a; DELETE FROM t; ALTER TABLE t ADD v int; DROP TABLE t;
    SELECT * FROM t;                                -- => error 42P01
    ROLLBACK TO a; SELECT * FROM t ORDER BY k;      -- => 1, 2
    RELEASE a; ROLLBACK TO a; COMMIT;
    -- @crash
    SELECT * FROM t;                                -- => 1`));

test('COMMIT of a block that failed under a savepoint keeps nothing', () =>
  expectScript(`
    BEGIN; CREATE TABLE t (k int); SAVEPOINT a;
    VACUUM nowhere;                                 -- => error 25001
    COMMIT; SELECT * FROM t;                        -- => error 42P01`));

test('FREEZE needs storage from the current subtransaction', () =>
  expectScript(`
    BEGIN; CREATE TABLE t (k int); SAVEPOINT a;
    ${FREEZE} -- => error 55000
    ROLLBACK TO a; TRUNCATE t; ${FREEZE} ROLLBACK TO a; RELEASE a; ${FREEZE} COMMIT;
    ${FREEZE} -- => error 55000
    BEGIN; SAVEPOINT a; TRUNCATE t; RELEASE a; ${FREEZE}
    SAVEPOINT a; DROP TABLE t; CREATE TABLE t (k int); ROLLBACK TO a; RELEASE a; ${FREEZE}
    SAVEPOINT a; TRUNCATE t; ROLLBACK TO a; RELEASE a;
    ${FREEZE} -- => error 55000
    ROLLBACK;
    BEGIN; ALTER TABLE t ADD id serial; ${copy('t (k)', [2], '(FREEZE)')} COMMIT;
    SELECT * FROM t ORDER BY k;                     -- => 1|1, 2|2`));

test('functions and their triggers survive a crash, and dropped ones stay dropped', () =>
  expectScript(`
    CREATE TABLE t (k int);
    CREATE FUNCTION twice() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN NEW.k := NEW.k * 2; RETURN NEW; END $$;
    CREATE TRIGGER twice BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION twice();
    -- @crash
    INSERT INTO t VALUES (1); CHECKPOINT; DROP FUNCTION twice CASCADE;
    -- @crash
    INSERT INTO t VALUES (5); SELECT k FROM t ORDER BY k; -- => 2, 5
    DROP FUNCTION twice;                            -- => error 42883`));
