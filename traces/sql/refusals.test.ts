import { expect, it } from 'vitest';
import { InputError } from '../errors.js';
import { readScript } from './read.js';

async function complaintAbout(sql: string | Uint8Array): Promise<string> {
  const result = await readScript(Buffer.from(sql), 'a.sql').catch((error: unknown) => error);
  return result instanceof InputError ? result.message : `no InputError but ${String(result)}`;
}

it.each([
  ['UPDATE t SET k = 1', 'UPDATE'],
  ['SET search_path = x', 'SET'],
  ['COMMIT AND CHAIN', 'AND CHAIN'],
  ['BEGIN ISOLATION LEVEL SERIALIZABLE', 'a transaction mode'],
  ["PREPARE TRANSACTION 'x'", 'PREPARE'],
  ['SELECT', 'a SELECT without columns'],
  ['SELECT DISTINCT k FROM t', 'DISTINCT'],
  ['SELECT k FROM t GROUP BY k', 'GROUP BY'],
  ['SELECT k FROM t LIMIT 0', 'LIMIT'],
  ['SELECT k FROM t, u', 'more than one source in FROM'],
  ['SELECT k FROM t JOIN u USING (k)', 'JOIN'],
  ['SELECT k FROM ONLY t', 'ONLY'],
  ['SELECT k FROM s.t', 'the schema s'],
  ['SELECT k FROM t u(k)', 'this list of column aliases'],
  ['SELECT u.* FROM t', '* of anything but the source in FROM'],
  ['SELECT * FROM generate_series(1, 2) g(a, b)', 'this list of column aliases'],
  ['SELECT * FROM generate_series(1, 2) WITH ORDINALITY', 'WITH ORDINALITY'],
  ['SELECT 1 UNION SELECT 2', 'UNION'],
  ['WITH w AS (SELECT 1) TABLE w', 'WITH'],
  ['SELECT count(DISTINCT k)', 'DISTINCT in an aggregate'],
  ['SELECT count(*) OVER ()', 'OVER'],
  ['SELECT sum(*)', '* as an argument'],
  ['SELECT count()', 'count() without *'],
  ['SELECT random()', 'the function random'],
  ['SELECT 1.5', 'the number 1.5'],
  ["SELECT B''", 'a bit string'],
  ['SELECT 2 ^ 3', 'the operator ^'],
  ['SELECT k NOT BETWEEN 1 AND 2', 'NOT BETWEEN'],
  ['SELECT k ORDER BY +1', '+ before a sort position'],
  ['CREATE TEMP TABLE t (k int)', 'TEMPORARY'],
  ['CREATE TABLE IF NOT EXISTS t (k int)', 'IF NOT EXISTS'],
  ['CREATE TABLE t (k int[])', 'an array type'],
  ['CREATE TABLE t (k numeric)', 'the type numeric'],
  ['CREATE TABLE t (k int REFERENCES u)', 'FOREIGN KEY'],
  ['CREATE TABLE t (k int NULL NOT NULL)', 'NULL together with NOT NULL'],
  ['CREATE TABLE t (k int DEFAULT 1 DEFAULT 2)', 'a second DEFAULT on one column'],
  ['CREATE TABLE t (k int UNIQUE NULLS NOT DISTINCT)', 'NULLS NOT DISTINCT'],
  ['CREATE TABLE t (k int, UNIQUE (k) DEFERRABLE)', 'DEFERRABLE'],
  ['CREATE TABLE t (k int, CHECK (k > 0) NOT ENFORCED)', 'NOT ENFORCED'],
  ['CREATE TABLE t (k int) INHERITS (u)', 'INHERITS'],
  ['CREATE TABLE t (k int) PARTITION BY RANGE ((k + 1))', 'an expression as a partition key'],
  [
    'CREATE TABLE p PARTITION OF t (k NOT NULL) DEFAULT',
    'a column or constraint list on a partition',
  ],
  ['INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING', 'ON CONFLICT'],
  ['INSERT INTO t VALUES (1) RETURNING k', 'RETURNING'],
  ['INSERT INTO t VALUES (1), (2) LIMIT 1', 'LIMIT'],
  ['INSERT INTO t (k[1]) VALUES (1)', 'a subscript or field selection'],
  ['COPY t TO STDOUT', 'COPY TO'],
  ["COPY t FROM PROGRAM 'true'", 'COPY FROM PROGRAM'],
  ["COPY t FROM ''", 'an empty file name'],
  ['COPY t FROM STDIN BINARY', 'COPY with FORMAT binary'],
  ['COPY t FROM STDIN (ON_ERROR ignore)', 'COPY with ON_ERROR'],
  ['COPY t FROM STDIN (FREEZE, FREEZE)', 'a second FREEZE option'],
  ['COPY t FROM STDIN (FREEZE yes)', 'COPY with FREEZE yes'],
  ["\\copy t from program 'true'", 'COPY FROM PROGRAM'],
  ["\\copy (SELECT k FROM t) to 'x'", 'COPY TO'],
  ["\\copy t from 'x'; TRUNCATE t", 'more than one statement here'],
  ['\\! true', '\\!'],
  ['\\o elsewhere', '\\o'],
  ['SELECT 1 \\gset', '\\gset inside the statement that starts on line 2'],
  ['-- @crush', 'the directive @crush'],
  ['-- @set archive_command=true', 'the setting archive_command'],
])('refuses %s', async (sql, construct) => {
  expect(await complaintAbout(`BEGIN;\n${sql}`)).toBe(`a.sql:2: ${construct} is not supported`);
});

it.each([
  ["SELECT 'éééééééééé'\nFROM t\nLIMIT 1\n\n", '3: LIMIT is not supported'],
  ['SELECT 1,\n  now(),\n  2', '2: the function now is not supported'],
  ["SELECT '😀😀😀😀'\nFROM\n, t", '3: syntax error at or near ","'],
  ['\nSELECT 1 +\n', '2: syntax error at end of input'],
  ["\nSELECT 'a;\n\n", '2: unterminated string'],
  ['/* /* */\n', '1: unterminated comment'],
  [
    'SELECT 1\n-- @crash\n',
    '2: @crash inside the statement that starts on line 1 is not supported',
  ],
  ['BEGIN;\rCOMMIT;\r', '1: lines end in CR alone; psql needs LF or CRLF'],
  [
    'COPY t FROM STDIN;\n1\n\\. \nEND',
    '3: the \\. that ends COPY data must have no spaces around it',
  ],
  ['-- @crash now', '1: expected -- @crash or -- @crash diskSeed=N'],
  ['-- @crash diskSeed=4294967296', '1: diskSeed: expected an integer from 0 to 4294967295'],
  [
    '-- @set bulkcheck.batch_rows=0',
    '1: bulkcheck.batch_rows: expected an integer from 1 to 100000',
  ],
  ['-- @version 2\nMERGE', '1: format version 2 needs a newer bulkcheck; this one reads version 1'],
  [Buffer.from("SELECT\n'\xe9'", 'latin1'), '2: the text is not UTF-8, or holds a NUL'],
  [
    '\\o bulkcheck-copy.tmp\n\\qecho -n `true`',
    '2: this \\qecho while \\o sends output to a file is not supported',
  ],
])('points at the fault in %j', async (sql, complaint) => {
  expect(await complaintAbout(sql)).toBe(`a.sql:${complaint}`);
});

it.each([3000, 100_000])('turns down an expression %i deep', async (depth) => {
  expect(await complaintAbout(`SELECT 1${' + 1'.repeat(depth)}`)).toMatch(
    /^a\.sql:1: .*(deep|depth)/,
  );
});
