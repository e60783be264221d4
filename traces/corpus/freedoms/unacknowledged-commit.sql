-- The server dies before the COPY has all its data, so none of it is there.
CREATE TABLE t (k int);
COPY t FROM STDIN;
1
2
3
4
5
\.
-- @crash atCall=7
-- This kill races with the commit, which may land on either side of it.
BEGIN;
INSERT INTO t VALUES (6), (7);
COMMIT;
-- @crash atCall=2
