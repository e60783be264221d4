-- No one answer: the server leaves the default's own partitions unlocked if its constraints spare it a scan.
CREATE TABLE t1 (a2 text DEFAULT 33::text::text) PARTITION BY LIST (a2);
CREATE FUNCTION ":v4"() RETURNS bigint VOLATILE LANGUAGE sql AS $$ SELECT count(*) FROM t1 $$;
CREATE TABLE p5 (a2 text NOT NULL) PARTITION BY LIST (a2);
CREATE TABLE p8 PARTITION OF p5 FOR VALUES IN ('bu', 'bf');
ALTER TABLE t1 ATTACH PARTITION p5 DEFAULT;
-- @connection 1
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT count(*) FROM p8;
-- @connection 0
CREATE UNLOGGED TABLE p15 PARTITION OF t1 FOR VALUES IN (NULL);
