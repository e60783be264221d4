import { expect, test } from 'vitest';
import { Session } from './session.testing.js';

const SCHEMA = `
  CREATE TABLE p (v text) PARTITION BY LIST (v);
  CREATE TABLE c (v text COLLATE "C");`;

test.each([
  ["SELECT timestamp '2020-01-01' + '1';", 'the operator timestamp + untyped literal'],
  ["SELECT v FROM c WHERE tableoid::regclass = 'c';", 'write tableoid::regclass::text'],
  ['SELECT length(v) COLLATE "C" FROM c;', 'COLLATE on anything but a string'],
  ['CREATE TABLE t (k int COLLATE "C");', 'COLLATE on anything but a string'],
  ['ALTER TABLE p ATTACH PARTITION c DEFAULT;', 'COLLATE may differ'],
  ['CREATE TABLE d AS TABLE c; ALTER TABLE p ATTACH PARTITION d DEFAULT;', 'COLLATE may differ'],
  [`CREATE TABLE d PARTITION OF p FOR VALUES IN ('a' COLLATE "C");`, 'in a partition bound'],
  ['CREATE VIEW w AS SELECT generate_series(1, 2), 3; TABLE w;', 'beside other columns'],
])('refuses %s when it is reached', async (sql, message) => {
  await expect(new Session().run(SCHEMA + sql)).rejects.toThrow(message);
});
