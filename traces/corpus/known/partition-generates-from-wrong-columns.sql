-- The partition keeps the parent's column numbers in the expression, and stores 7 in place of 1.
CREATE TABLE p (gone int, k int, other int, same int GENERATED ALWAYS AS (k + 0) STORED) PARTITION BY RANGE (k);
ALTER TABLE p DROP COLUMN gone;
CREATE TABLE leaf PARTITION OF p DEFAULT;
INSERT INTO p VALUES (1, 7);
