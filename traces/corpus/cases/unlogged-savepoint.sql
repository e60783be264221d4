-- A savepoint that wrote only unlogged rows has used up its xid, so a later open transaction is not taken as committed.
CREATE UNLOGGED TABLE scratch (k int);
CREATE TABLE t (k int);
BEGIN;
SAVEPOINT s;
INSERT INTO scratch VALUES (1);
COMMIT;
-- @crash
BEGIN;
INSERT INTO t VALUES (1);
ROLLBACK;
SELECT count(*) FROM t;
