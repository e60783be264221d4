import { expect, test } from 'vitest';
import { KeySet } from './key-set.js';

test('keys are found and taken back across shards', () => {
  const keys = new KeySet(2);
  const add = (...values: number[]) => values.map((value) => keys.add(value));
  expect(add(1, 2, 3, 1)).toEqual([true, true, true, false]);
  keys.commit();
  expect(add(4, 5, 3, 4)).toEqual([true, true, false, false]);
  keys.abort();
  expect(add(1, 2, 3, 4, 5)).toEqual([false, false, false, true, true]);
});
