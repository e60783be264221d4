import { expect, test } from 'vitest';
import { FaultyTarget } from '../targets/faulty.testing.js';
import { open } from '../targets/model.js';
import { examine } from './examine.js';

test('once the time is up, any trace but the first is given up at its next statement', async () => {
  const target = new FaultyTarget();
  const subject = { ...open(), target };
  const isOver = () => target.log.length >= 2;
  expect(await examine(subject, { seed: 's' }, 1, isOver)).toBeUndefined();
  expect(target.log).toHaveLength(2);
  expect((await examine(subject, { seed: 's' }, 0, isOver))?.counts.traces).toBe(1);
});

test("the checks that rerun a trace get a campaign's first, and one of each four", async () => {
  const target = Object.assign(new FaultyTarget(), {
    checkByRerun: async () => ({ property: 'rerun', detail: '' }),
  });
  const subject = { ...open(), target, profile: { limits: 'shrunken' } };
  const isRerun = async (position: number) =>
    (await examine(subject, { seed: '2' }, position))?.failure !== undefined;
  expect(await isRerun(0)).toBe(true);
  const later = [await isRerun(4), await isRerun(5), await isRerun(6), await isRerun(7)];
  expect(later.filter(Boolean)).toHaveLength(1);
});
