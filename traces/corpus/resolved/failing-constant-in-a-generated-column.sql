-- No one answer: 15.20 folds the generated column's failing constant although no row comes.
CREATE TABLE t1 (b varchar(8) GENERATED ALWAYS AS (md5('')) STORED, d int);
INSERT INTO t1 (d) SELECT 0 FROM t1;
