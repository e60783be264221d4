-- No one answer: a server may fold the default partition's checks to spare itself a scan.
CREATE TABLE t1 (a text, CHECK (0 > 0 % 0)) PARTITION BY LIST (a);
CREATE TABLE p2 PARTITION OF t1 DEFAULT;
CREATE TABLE p4 PARTITION OF t1 FOR VALUES IN ('');
