-- The index is sound. bt_index_check takes a key with a long header for another than with a short one.
BEGIN;
CREATE TABLE t (k int, v text GENERATED ALWAYS AS (0) STORED, UNIQUE (v));
ALTER TABLE t ALTER COLUMN v SET STORAGE PLAIN;
INSERT INTO t VALUES (0);
COMMIT;
