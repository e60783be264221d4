import { expect, test } from 'vitest';
import { readScript } from '../sql/read.js';
import { featuresNeededBy } from './needs.js';

const copy = (options: string, data: string) => `COPY t FROM STDIN ${options};\n${data}\n\\.`;

test.each([
  ['CREATE TABLE t (a int, b bigint, c text);', ''],
  ['SELECT * FROM t;', ''],
  ['SELECT a FROM t WHERE a < 1 ORDER BY b;', 'reads'],
  ['SELECT a < 1 FROM t;', 'allTypes reads'],
  ['SELECT count(*) FROM t;', 'reads expressions'],
  ['CREATE TABLE t (a date NOT NULL PRIMARY KEY);', 'notNull unique allTypes'],
  ['CREATE UNLOGGED TABLE t (a serial, b int DEFAULT 1);', 'defaults serial unlogged'],
  ['CREATE TABLE t (a int CHECK (a IS NULL));', 'check'],
  ['CREATE TABLE t (a int CHECK (a + 1 > 0));', 'check expressions'],
  ['CREATE TABLE t (a int, b int GENERATED ALWAYS AS (a) STORED);', 'generated'],
  ['CREATE TABLE t ("A b" int) PARTITION BY HASH ("A b");', 'hash awkwardNames'],
  [
    'CREATE TABLE p PARTITION OF t DEFAULT PARTITION BY LIST (a);',
    'list defaultPartition nestedPartitions',
  ],
  ['ALTER TABLE t ATTACH PARTITION p FOR VALUES FROM (MINVALUE) TO (1);', 'range attach'],
  ['ALTER TABLE t ADD c int UNIQUE, SET (fillfactor = 50);', 'unique fillfactor columnHistory'],
  ["INSERT INTO t VALUES (-1, 'it''s', NULL);", 'insertValues'],
  ["INSERT INTO t VALUES (DEFAULT, E'\\n');", 'insertValues defaults awkwardText'],
  ["INSERT INTO t VALUES ('\\x00ff');", 'insertValues allTypes'],
  ['INSERT INTO t VALUES ((SELECT count(*) FROM t));', 'insertValues counts expressions'],
  ['INSERT INTO t SELECT g FROM generate_series(1, 2) g;', 'insertSelect expressions'],
  ['CREATE MATERIALIZED VIEW m AS SELECT * FROM t;', 'matviews'],
  ['SELECT * INTO u FROM t;', 'ctas'],
  [copy('', '\\N\tx\t\\N'), 'copy'],
  [copy('', 'x\\N'), 'copy awkwardText'],
  [copy('', 'é'), 'copy awkwardText'],
  [copy('', '\\\\x00'), 'copy allTypes'],
  [copy('', 'x'.repeat(3000)), 'copy toast'],
  [copy('(FORMAT csv, HEADER, FREEZE) WHERE a = 1', 'a'), 'copy freeze csv copyOptions copyWhere'],
  ['CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION f();', 'afterTriggers'],
  [
    'CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.a = 1 THEN INSERT INTO u VALUES (NEW.a + 1); END IF; RETURN NEW; END $$;',
    'insertValues expressions',
  ],
  ['DROP INDEX i;', 'indexes drop'],
  ['SAVEPOINT s;', 'savepoints'],
  ['-- @connection 0', ''],
  ['-- @connection 1', 'readers'],
  ['-- @crash', 'crashes'],
])('case %# needs its features', async (sql, features) => {
  const { operations } = (await readScript(Buffer.from(`${sql}\n`), 'script.sql')).trace;
  expect(featuresNeededBy(operations[0]!).sort()).toEqual(
    features.split(' ').filter(Boolean).sort(),
  );
});
