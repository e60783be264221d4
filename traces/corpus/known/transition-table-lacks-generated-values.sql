-- The stored row has twice = 2. The transition table shows NULL, if the leaf's layout is not its parent's.
CREATE TABLE p (k int, twice int GENERATED ALWAYS AS (k * 2) STORED) PARTITION BY LIST (k);
CREATE TABLE leaf (twice int GENERATED ALWAYS AS (k * 2) STORED, k int);
ALTER TABLE p ATTACH PARTITION leaf DEFAULT;
CREATE TABLE log (twice int);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO log SELECT twice FROM inserted;
  RETURN NULL;
END $$;
CREATE TRIGGER note AFTER INSERT ON p REFERENCING NEW TABLE AS inserted FOR EACH STATEMENT EXECUTE PROCEDURE note();
INSERT INTO p VALUES (1);
SELECT * FROM log;
