-- The default partition's rows are checked with the parent's column numbers.
CREATE TABLE p (v bigint, k int) PARTITION BY RANGE (k);
CREATE TABLE rest (k int, v bigint);
INSERT INTO rest VALUES (0, 0);
ALTER TABLE p ATTACH PARTITION rest DEFAULT;
CREATE TABLE one (v bigint, k int);
ALTER TABLE p ATTACH PARTITION one FOR VALUES FROM (1) TO (2);
