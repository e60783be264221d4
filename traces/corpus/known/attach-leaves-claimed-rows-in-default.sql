-- The new partition claims the row in the default one, so ATTACH must fail, as it does without the NULL
-- or as PARTITION OF. It succeeds, and a query for k = 1 no longer finds the row.
CREATE TABLE p (k int) PARTITION BY LIST (k);
CREATE TABLE rest PARTITION OF p DEFAULT;
INSERT INTO p VALUES (1);
CREATE TABLE one (k int);
ALTER TABLE p ATTACH PARTITION one FOR VALUES IN (1, NULL);
SELECT count(*) FROM p WHERE k = 1;
