-- The partition has a foreign key of its own, to a partitioned table. DETACH raises an internal error.
CREATE TABLE t (k int UNIQUE) PARTITION BY HASH (k);
CREATE TABLE p PARTITION OF t (FOREIGN KEY (k) REFERENCES t (k)) FOR VALUES WITH (MODULUS 1, REMAINDER 0);
ALTER TABLE t DETACH PARTITION p;
