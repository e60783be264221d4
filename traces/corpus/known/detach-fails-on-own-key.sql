-- The partition has a foreign key of its own, to a partitioned table. DETACH raises an internal error.
CREATE TABLE r (k int PRIMARY KEY) PARTITION BY LIST (k);
CREATE TABLE r1 PARTITION OF r DEFAULT;
CREATE TABLE t (k int) PARTITION BY LIST (k);
CREATE TABLE p PARTITION OF t (FOREIGN KEY (k) REFERENCES r (k)) DEFAULT;
ALTER TABLE t DETACH PARTITION p;
