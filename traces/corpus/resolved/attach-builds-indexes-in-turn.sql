-- The first partition's duplicate is found before the second one's key is looked at.
CREATE TABLE t1 (b2 int, a name, UNIQUE (b2)) PARTITION BY RANGE (b2);
CREATE TABLE p4 (a name, b2 int) PARTITION BY LIST (b2);
CREATE TABLE p5 PARTITION OF p4 FOR VALUES IN (0);
CREATE TABLE p6 PARTITION OF p4 DEFAULT PARTITION BY RANGE (a);
COPY p4 FROM STDIN; /* data:
0	0
0	0
\.
*/
ALTER TABLE t1 ATTACH PARTITION p4 DEFAULT;
