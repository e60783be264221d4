-- Other ways to say what the language covers.
CREATE TABLE t (k int, v text COLLATE "C" DEFAULT ('d' COLLATE "C"));
CREATE VIEW w AS SELECT generate_series(1, 2) AS n;
CREATE MATERIALIZED VIEW m AS SELECT generate_series(1, 2);
ALTER MATERIALIZED VIEW t SET (fillfactor = 50);
ALTER MATERIALIZED VIEW w SET (fillfactor = 50);
ALTER MATERIALIZED VIEW m SET (fillfactor = 50);

-- A series in the select list.
INSERT INTO t SELECT generate_series(1, 3), 'a';
INSERT INTO t (v, k) SELECT 'B', generate_series(5, 4, -1) AS n ORDER BY n;
SELECT generate_series FROM m ORDER BY 1;
SELECT n FROM w ORDER BY n;
SELECT 'x', generate_series(1, 2) ORDER BY generate_series DESC;
SELECT generate_series(1, 2) AS n, n;
-- The cast is applied to each row, and the first of these has none.
INSERT INTO t (v, k) SELECT generate_series(1, 0), 3000000000;
INSERT INTO t (v, k) SELECT generate_series(1, 1), 3000000000;

-- COLLATE "C".
SELECT k, (v || 'x') COLLATE "C" FROM t WHERE v < 'b' COLLATE "C" ORDER BY v COLLATE "C", k;
SELECT v AS u FROM t ORDER BY u COLLATE "C";
CREATE TABLE p (v varchar(3) COLLATE "C") PARTITION BY LIST (v);
CREATE TABLE c (v varchar(3) COLLATE pg_catalog."C");
ALTER TABLE p ATTACH PARTITION c DEFAULT;

-- Functions.
CREATE FUNCTION so_far() RETURNS bigint LANGUAGE sql AS $$ SELECT count(1) FROM t $$;
SELECT so_far(), (SELECT count(1) FROM t);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE NOTICE '% % % %', NEW, TG_OP, TG_TABLE_NAME, TG_ARGV USING DETAIL = 'd';
  IF NEW.k > 9 THEN
    RAISE 'no %', NEW USING HINT = 'h', DETAIL = 'd';
  END IF;
  RETURN (NEW);
END $$;
CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f();
INSERT INTO t VALUES (6);
INSERT INTO t VALUES (10);
SELECT * FROM t WHERE k > 5;

-- Operators.
CREATE TABLE big (n bigint);
SELECT sum(n) = 0, sum(n) IS NULL FROM big;
INSERT INTO big VALUES (9223372036854775807), (9223372036854775807);
SELECT sum(n) > 1, max(n) >= sum(n), sum(n) = 18446744073709551614, sum(n - n) = 0 FROM big;
SELECT date '2020-01-01' + '1';
SELECT '1' + date '2020-01-01';
SELECT date '2020-01-01' + NULL;
