-- Row by row, the load extends the third partition by two pages. When the first partition's page is
-- full, it looks for the spare one there: "could not read block 1".
CREATE TABLE p (k int) PARTITION BY LIST (k);
CREATE TABLE one PARTITION OF p FOR VALUES IN (1) WITH (fillfactor = 10);
CREATE TABLE two PARTITION OF p FOR VALUES IN (2);
CREATE TABLE three PARTITION OF p FOR VALUES IN (3);
CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
CREATE TRIGGER pass BEFORE INSERT ON p FOR EACH ROW EXECUTE FUNCTION pass();
COPY p FROM STDIN;
1
1
1
1
1
1
1
1
1
1
1
1
1
1
1
1
1
1
1
1
1
1
2
3
1
\.
