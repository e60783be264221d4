-- No one answer: the key fits only if it compresses.
CREATE TABLE t (v text);
INSERT INTO t VALUES (repeat('x', 900000));
CREATE INDEX ON t (v);
