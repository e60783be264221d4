/** A load from a table copies its tuples as they lie, unless one of these stands in the way. */
import { expect, test } from 'vitest';
import { Session } from '../../../impl/session.testing.js';
import { checkTrace } from '../../core/run-trace.js';
import { traceOf } from '../../script.testing.js';
import { EngineTarget } from './target.js';

const SOURCE = `
  CREATE TABLE s (k int, v text); CREATE TABLE t (k int, v text);
  INSERT INTO s VALUES (1, 'a'), (2, NULL), (3, repeat('ab', 3000));`;

test.each([
  ['nothing', ''],
  ['an aborted delete', 'BEGIN; DELETE FROM s; ROLLBACK;'],
  ['frozen rows', 'VACUUM FREEZE s;'],
  [
    'a value out of line',
    "ALTER TABLE s ALTER v SET STORAGE EXTERNAL; INSERT INTO s VALUES (4, repeat('c', 5000));",
  ],
  ['an added column', 'ALTER TABLE s ADD w int DEFAULT 7; ALTER TABLE t ADD w int;'],
  ['a dropped column', 'ALTER TABLE s DROP v; ALTER TABLE t DROP v;'],
])('with %s', async (_, history) => {
  const trace = await traceOf(`${SOURCE} ${history} INSERT INTO t SELECT * FROM s; DROP TABLE s;`);
  const { finding, unsure } = await checkTrace(trace, new EngineTarget());
  expect({ finding, unsure }).toEqual({});
});

test('a packed value is unpacked for STORAGE PLAIN, and may then be too long', async () => {
  const plain = `ALTER TABLE t ALTER v SET STORAGE PLAIN; INSERT INTO s VALUES (4, repeat('c', 9000));`;
  const lines = await new Session().run(`${SOURCE} ${plain} INSERT INTO t SELECT * FROM s;`);
  expect(lines).toEqual(['ERROR:  54000']);
});
