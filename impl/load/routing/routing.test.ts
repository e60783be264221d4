import { expect, test } from 'vitest';
import { Session, copy } from '../../session.testing.js';

const NO_PLACE = 'ERROR:  23514';

/** The leaf that each key gets, among partitions named p0, p1 and so on. */
async function leavesFor(type: string, by: string, bounds: string[], keys: string[]) {
  const partitions = bounds.map((bound, i) => {
    const clause = bound === 'DEFAULT' ? bound : `FOR VALUES ${bound}`;
    return `CREATE TABLE p${i} PARTITION OF p ${clause};`;
  });
  const loads = keys.map(
    (key, i) =>
      `INSERT INTO p VALUES (${i}, ${key}); SELECT tableoid::regclass FROM p WHERE n = ${i};`,
  );
  const table = `CREATE TABLE p (n int, k ${type}) PARTITION BY ${by} (k);`;
  return new Session().run([table, ...partitions, ...loads].join('\n'));
}

test.each(['int2', 'int4', 'int8'])('ranges of %s include only their start', async (type) => {
  const bounds = ['FROM (MINVALUE) TO (-5)', 'FROM (-5) TO (0)', 'FROM (9) TO (MAXVALUE)'];
  const keys = ['-6', '-5', '-1', '0', '8', '9', 'NULL'];
  const expected = ['p0', 'p1', 'p1', NO_PLACE, NO_PLACE, 'p2', NO_PLACE];
  expect(await leavesFor(type, 'RANGE', bounds, keys)).toEqual(expected);
});

test.each([9_007_199_254_740_991n, 9_007_199_254_740_993n, -9_007_199_254_740_991n])(
  'tells %s from its neighbours, which a double may not',
  async (edge) => {
    const keys = [edge - 2n, edge - 1n, edge, edge + 1n, edge + 2n].map(String);
    const ranges = [`FROM (MINVALUE) TO (${edge})`, 'DEFAULT'];
    expect((await leavesFor('int8', 'RANGE', ranges, keys)).join()).toBe('p0,p0,p1,p1,p1');
    const lists = [`IN (${edge})`, 'DEFAULT'];
    expect((await leavesFor('int8', 'LIST', lists, keys)).join()).toBe('p1,p1,p0,p1,p1');
  },
);

test.each(['int', 'text'])('lists of %s may interleave and hold NULL', async (type) => {
  const bounds = [`IN ('1', '3')`, `IN ('2', NULL)`, 'DEFAULT'];
  const keys = [`'0'`, `'1'`, `'2'`, `'3'`, `'4'`, 'NULL'];
  expect((await leavesFor(type, 'LIST', bounds, keys)).join()).toBe('p2,p0,p1,p0,p2,p1');
});

test('hash partitions may differ in modulus and leave gaps', async () => {
  // Modulo 7 these keys leave 4, 5, 0 and 0.
  const bounds = [
    'WITH (MODULUS 7, REMAINDER 0)',
    'WITH (MODULUS 14, REMAINDER 5)',
    'WITH (MODULUS 14, REMAINDER 12)',
  ];
  const leaves = await leavesFor('int', 'HASH', bounds, ['0', '1', '42', 'NULL']);
  expect(leaves).toEqual([NO_PLACE, expect.stringMatching(/^p[12]$/), 'p0', 'p0']);
});

const NESTED = `
  CREATE TABLE p (gone int, k int, v text) PARTITION BY LIST (k);
  ALTER TABLE p DROP gone;
  CREATE TABLE mid (v text, k int) PARTITION BY RANGE (v);
  CREATE TABLE leaf (v text, gone text, k int);
  ALTER TABLE leaf DROP gone;
  ALTER TABLE mid ATTACH PARTITION leaf FOR VALUES FROM ('a') TO ('n');
  ALTER TABLE p ATTACH PARTITION mid FOR VALUES IN (1);
  CREATE TABLE rest PARTITION OF p DEFAULT;\n`;

test('maps columns by name at every level, and still batches', async () => {
  const session = new Session();
  const lines = await session.run(`
    ${NESTED}
    ${copy('p', ['1\tb', '2\tz', '1\tc'])}
    SELECT tableoid::regclass, * FROM p; SELECT * FROM leaf;`);
  expect(lines).toEqual(['leaf|1|b', 'leaf|1|c', 'rest|2|z', 'b|1', 'c|1']);
  expect(session.loads[0]?.leaves.map(({ batchSizes }) => batchSizes)).toEqual([[2], [1]]);
});

test.each([
  ['a miss below a child, which does not fall back', `INSERT INTO p VALUES (1, 'z');`],
  ["a row outside a partitioned target's own bounds", `INSERT INTO mid VALUES ('b', 2);`],
  ["a row outside a grandparent's bounds", `INSERT INTO leaf VALUES ('b', 2);`],
  ['a row that a sibling of the default would take', `INSERT INTO rest VALUES (1, 'z');`],
])('refuses %s', async (_, sql) => {
  expect(await new Session().run(NESTED + sql)).toEqual([NO_PLACE]);
});
