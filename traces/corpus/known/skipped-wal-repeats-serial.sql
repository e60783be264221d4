-- @set wal_level=minimal
-- The new sequence skips the WAL, yet counts the next 32 values as logged. After the crash it hands
-- out 2 again, and the next INSERT would fail with 23505.
BEGIN;
CREATE TABLE t (id serial PRIMARY KEY, v int);
INSERT INTO t (v) VALUES (1);
COMMIT;
INSERT INTO t (v) VALUES (2);
-- @crash
