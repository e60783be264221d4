import { expect, test } from 'vitest';
import { isStatement } from '../../traces/language/operation.js';
import { traceOf } from '../script.testing.js';
import { RememberingModel } from './remembering-model.js';

const statementsOf = async (sql: string) => (await traceOf(sql)).operations.filter(isStatement);

test('a fork that takes the same course is given the same answers, also past a crash', async () => {
  const [create, insert, read] = await statementsOf(
    'CREATE TABLE t (k int); INSERT INTO t VALUES (1); SELECT * FROM t;',
  );
  const start = new RememberingModel();
  const [first, second] = [start.fork(), start.fork()].map((model) => {
    for (const statement of [create, insert]) {
      const expected = model.execute(statement);
      expected.judge(expected.outcome);
    }
    model.crash();
    return model.execute(read).outcome;
  });
  expect(first).toEqual({ kind: 'rows', rows: [['1']] });
  expect(second).toBe(first);
});

test('a statement in another state is worked out anew', async () => {
  const [create, insert] = await statementsOf(
    'CREATE TABLE t (k int UNIQUE); INSERT INTO t VALUES (1);',
  );
  const model = new RememberingModel();
  const kinds = [create, insert, insert].map((each) => model.execute(each).outcome.kind);
  expect(kinds).toEqual(['done', 'count', 'error']);
});
