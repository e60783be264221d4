-- No one answer: the order in which partitions are rewritten decides which row gets which serial.
CREATE TABLE p (k int) PARTITION BY LIST (k);
CREATE TABLE two PARTITION OF p FOR VALUES IN (2);
CREATE TABLE one PARTITION OF p FOR VALUES IN (1);
INSERT INTO p VALUES (1), (2);
ALTER TABLE p ADD COLUMN id serial;
