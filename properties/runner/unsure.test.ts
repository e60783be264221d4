import { describe, expect, test } from 'vitest';
import type { Statement } from '../../traces/language/operation.js';
import type { Outcome } from '../../traces/language/outcome.js';
import { Tally, countsOf } from '../campaign/tally.js';
import { traceOf } from '../script.testing.js';
import { shrink } from '../shrink/shrink.js';
import { FaultyTarget } from '../targets/faulty.testing.js';
import { checkTrace } from './check.js';
import { RefusedOperation } from './refused.js';

const LOADED = 'CREATE TABLE t (k int); INSERT INTO t VALUES (1), (2), (2);\n';
const PLAN_DECIDES = 'WHERE k > 5 AND 1 / (k - 1) = 1;';
const WRONG: Outcome = { kind: 'error', sqlstate: 'XX000' };

function answering(kind: Statement['kind'], answer: Outcome = WRONG) {
  return new FaultyTarget((outcome, statement) => (statement.kind === kind ? answer : outcome));
}

describe('a hazard', () => {
  test('excuses a difference at its own statement, and the trace is counted', async () => {
    const trace = await traceOf(`${LOADED}SELECT k FROM t ${PLAN_DECIDES} CHECKPOINT;`);
    const result = await checkTrace(trace, answering('select'));
    expect(result).toMatchObject({ unsure: { cause: 'hazard', index: 2 } });
    expect(result.finding).toBeUndefined();
    const tally = new Tally();
    tally.join(countsOf(trace, result));
    expect(tally).toMatchObject({ operations: 3, unsure: { hazard: 1, freedom: 0 } });
  });

  test.each([
    ['a write', `DELETE FROM t ${PLAN_DECIDES}`, 'excuses'],
    ['a read', `SELECT k FROM t ${PLAN_DECIDES}`, 'does not excuse'],
    ['an error', 'DELETE FROM t WHERE k < 5 AND 1 / (k - 1) = 1;', 'does not excuse'],
    [
      "a reader's locks",
      `CREATE TABLE p (k int) PARTITION BY LIST (k);\n-- @connection 1
       BEGIN; SELECT k FROM p WHERE k = 1;\n-- @connection 0`,
      'excuses',
    ],
  ])('in %s, as in %j, %s a later difference', async (_, sql, verdict) => {
    const trace = await traceOf(`${LOADED}${sql}\nCHECKPOINT;`);
    const { finding, unsure } = await checkTrace(trace, answering('checkpoint'));
    expect([!!unsure, !!finding]).toEqual(verdict === 'excuses' ? [true, false] : [false, true]);
  });

  test('that only picks among errors does not excuse success', async () => {
    const trace = await traceOf(`${LOADED}SELECT 1 / (k - 1), k * 2000000000 FROM t;`);
    expect((await checkTrace(trace, answering('select'))).unsure).toMatchObject({ index: 2 });
    const succeeding = answering('select', { kind: 'rows', rows: [] });
    expect((await checkTrace(trace, succeeding)).finding).toMatchObject({ index: 2 });
  });

  test('does not excuse a death', async () => {
    const trace = await traceOf(`${LOADED}DELETE FROM t ${PLAN_DECIDES}`);
    const dying = new FaultyTarget((outcome, { kind }) => {
      if (kind === 'delete') throw new Error('died');
      return outcome;
    });
    expect((await checkTrace(trace, dying)).finding).toMatchObject({ index: 2 });
  });

  test('is never what a failure shrinks to', async () => {
    const trace = await traceOf(`${LOADED}SELECT k FROM t WHERE k > 5 AND 1 / (k - 3) = 1;`);
    const target = new FaultyTarget((outcome, statement) => {
      const divides =
        statement.kind === 'select' && /"and".*"\/".*"-"/.test(JSON.stringify(statement));
      return divides ? WRONG : outcome;
    });
    const { finding } = await checkTrace(trace, target);
    const shrunk = await shrink({ trace, finding: finding! }, target, () => false);
    expect((await checkTrace(shrunk.trace, target)).finding).toEqual(shrunk.finding);
  });
});

describe('a sequence that a failure leaves unsure', () => {
  const FAILED = `CREATE TABLE t (id serial, k int NOT NULL);
    INSERT INTO t (k) VALUES (1), (2); INSERT INTO t (k) VALUES (NULL);\n`;
  const at = (position: string) => answering('readSequence', { kind: 'rows', rows: [[position]] });

  test('is read before the next operation, and again after a recovery before the audit', async () => {
    const target = new FaultyTarget();
    await checkTrace(await traceOf(`${FAILED}-- @crash`), target);
    const probe = expect.stringContaining('pg_sequence_last_value');
    const audit = 'SELECT * FROM t';
    expect(target.log.slice(3)).toEqual([probe, 'crash', probe, audit, audit]);
  });

  test('may skip ahead, but not go back', async () => {
    const trace = await traceOf(FAILED);
    const { steps, finding } = await checkTrace(trace, at('9'));
    expect(finding).toBeUndefined();
    expect(steps.flatMap(({ freedom }) => freedom ?? [])).toEqual(['sequence position']);
    expect((await checkTrace(trace, at('1'))).finding).toMatchObject({
      signature: 'freedom/readSequence/wrong-rows',
      index: 2,
    });
  });

  test('can take a trace out of the language, which is not the same as starting outside it', async () => {
    // The model's own run fails on the second CREATE TABLE, and so never binds the SELECT.
    const sql = `${FAILED}BEGIN; INSERT INTO t (k) VALUES (3); CREATE TABLE u (k int); COMMIT;
      BEGIN; CREATE TABLE u (k int); SELECT 99999999999999999999 / 7;`;
    class Exhausted extends FaultyTarget {
      override async execute(statement: Statement): Promise<Outcome> {
        if (statement.kind === 'readSequence') return { kind: 'rows', rows: [['2147483647']] };
        if (statement.kind !== 'insertValues' || !this.log.includes('BEGIN'))
          return super.execute(statement);
        await super.execute({ kind: 'truncate', tables: ['missing'] });
        return { kind: 'error', sqlstate: '2200H' };
      }
    }
    const { unsure } = await checkTrace(await traceOf(sql), new Exhausted());
    expect(unsure).toMatchObject({ cause: 'freedom', index: 9 });

    const outside = await traceOf(`${FAILED}SELECT 99999999999999999999 / 7;`);
    await expect(checkTrace(outside, at('9'))).rejects.toThrow(RefusedOperation);
  });
});
