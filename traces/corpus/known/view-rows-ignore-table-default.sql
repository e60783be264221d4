-- With two or more rows, DEFAULT through a view becomes NULL, and not the table's default.
CREATE TABLE t (k int DEFAULT 7);
CREATE VIEW v AS SELECT * FROM t;
INSERT INTO v VALUES (DEFAULT), (1);
