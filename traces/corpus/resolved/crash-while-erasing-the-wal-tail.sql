-- A second crash in recovery could leave a WAL segment of a size that passed for damage.
-- @set bulkcheck.strategy=buffered
CREATE TABLE t1 (c int, a text, b bigserial, e int, d text, CHECK (a <> 'cff'), PRIMARY KEY (b, e));
ALTER TABLE t1 ALTER COLUMN d SET STORAGE EXTENDED;
CREATE FUNCTION f2() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.b <= NEW.b THEN
    RETURN NEW;
  END IF;
  IF '' < NEW.d OR NOT true OR E'\n\\.\n\n\\.\n'::text::text || 'lz' > NEW.b::text THEN
    RETURN NEW;
  END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER g3 BEFORE INSERT ON t1 FOR EACH ROW EXECUTE PROCEDURE f2();
CREATE FUNCTION count4() RETURNS bigint VOLATILE LANGUAGE sql AS $$ SELECT count(*) FROM t1 $$;
CREATE TABLE log5 (id serial, v0 int, v1 int, v2 int, v3 int, v4 int);
CREATE FUNCTION f6() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO log5 (v0, v1, v2, v3, v4) VALUES (NEW.b, NEW.c, NEW.a, NEW.e, count4());
  RETURN NEW;
END $$;
CREATE TRIGGER h7 BEFORE INSERT ON t1 FOR EACH ROW EXECUTE PROCEDURE f6();
ALTER TABLE t1 DROP COLUMN a;
-- @crash then atCall=7 restart then atCall=3 diskSeed=372383758
