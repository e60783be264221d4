-- Triggers that write to a sibling partition, stand in for a view, or fail in PL/pgSQL's own ways.
CREATE TABLE p (id serial, k int, seen bigint) PARTITION BY LIST (k);
CREATE TABLE a PARTITION OF p FOR VALUES IN (1);
CREATE TABLE b PARTITION OF p FOR VALUES IN (2);
CREATE FUNCTION echo() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO b (k, seen) VALUES (2, (SELECT count(*) FROM b));
  NEW.seen := (SELECT count(*) FROM p);
  RETURN NEW;
END $$;
CREATE TRIGGER echo BEFORE INSERT ON a FOR EACH ROW EXECUTE FUNCTION echo();
COPY p (k) FROM STDIN;
2
2
1
2
1
\.
SELECT * FROM p ORDER BY id;
CREATE FUNCTION move() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.seen = 1 THEN NEW.k := 1; ELSIF NEW.seen = 2 THEN NEW.nothing := 1; ELSIF NEW.seen = 3 THEN RETURN NEW; END IF;
  IF NEW.seen < 4 THEN RETURN NEW; END IF;
END $$;
CREATE TRIGGER move BEFORE INSERT ON p FOR EACH ROW EXECUTE FUNCTION move();
INSERT INTO b (k, seen) VALUES (2, 1);
INSERT INTO b (k, seen) VALUES (2, 2);
INSERT INTO b (k, seen) VALUES (1, 3);
INSERT INTO b (k, seen) VALUES (2, 4);
DROP TRIGGER move ON b;
CREATE TABLE store (line text, n int);
CREATE VIEW inbox AS SELECT ''::text AS line, 0 AS n;
COPY inbox FROM STDIN;
\.
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.n := NEW.line;
  NEW.line := TG_WHEN;
  INSERT INTO store VALUES (NEW.*);
  RETURN NEW;
END $$;
CREATE TRIGGER keep INSTEAD OF INSERT ON inbox FOR EACH ROW EXECUTE FUNCTION keep();
COPY inbox (line) FROM STDIN;
7
8
\.
INSERT INTO inbox VALUES ('x');
SELECT * FROM store ORDER BY n;
