-- The value still points into the row that it was copied from, which is freed.
CREATE TABLE t (same text GENERATED ALWAYS AS (v) STORED, v text);
INSERT INTO t (v) SELECT 'row ' || g FROM generate_series(1, 3) AS g;
CREATE TABLE p (same text GENERATED ALWAYS AS (v) STORED, v text) PARTITION BY RANGE (v);
CREATE TABLE leaf (v text, same text GENERATED ALWAYS AS (v) STORED);
ALTER TABLE p ATTACH PARTITION leaf DEFAULT;
COPY p FROM STDIN;
one
two
three
\.
