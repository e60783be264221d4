-- @set wal_consistency_checking=all
-- The second VACUUM cuts the page off the file, and the INSERT puts one of zeros in its place. Redo rightly
-- skips the first VACUUM's record for that page, but the check reads it all the same, and recovery dies.
CREATE TABLE t (k int);
INSERT INTO t VALUES (1);
CHECKPOINT;
VACUUM t;
DELETE FROM t;
VACUUM t;
INSERT INTO t VALUES (2);
-- @crash
