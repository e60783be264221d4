-- @set wal_level=minimal
-- Redo repeats the truncation, and has no record of the rows that came after it.
BEGIN;
CREATE TABLE t (k int);
TRUNCATE t;
COPY t FROM STDIN;
1
\.
COMMIT;
-- @crash
