-- One row at a time stops after two ids. A batch draws all three, and recovery skips ahead.
CREATE TABLE t (id serial, k int UNIQUE);
COPY t (k) FROM STDIN;
1
1
2
\.
INSERT INTO t (k) VALUES (3);
-- @crash
INSERT INTO t (k) VALUES (4);
