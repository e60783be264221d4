-- SET NOT NULL on a column that has it does not visit the partitions, so a reader there blocks nothing.
CREATE TABLE "ž1" (d int NOT NULL) PARTITION BY RANGE (d);
CREATE TABLE "$$2" PARTITION OF "ž1" DEFAULT;
-- @connection 2
BEGIN;
SELECT * FROM "$$2";
-- @connection 0
ALTER TABLE "ž1" ALTER COLUMN d SET NOT NULL;
