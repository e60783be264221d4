-- @set wal_level=minimal
-- The load skips the WAL, and then syncs the file of a table that has none: "could not open file".
BEGIN;
CREATE TABLE p (k int) PARTITION BY LIST (k);
CREATE TABLE one PARTITION OF p FOR VALUES IN (1);
COPY p FROM STDIN;
1
\.
