-- Beside this filler, an 18-byte TOAST pointer fits, but a value that compresses to 23 bytes stays and does not.
CREATE TABLE t (filler text, v text);
ALTER TABLE t ALTER filler SET STORAGE PLAIN;
INSERT INTO t VALUES (repeat('f', 8112), repeat('a', 1000));
