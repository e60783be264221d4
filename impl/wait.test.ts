import { expect, onTestFinished, test, vi } from 'vitest';
import { waitWhile } from './wait.js';

const word = new Int32Array(new SharedArrayBuffer(4));

function sleeper() {
  const wait = vi.spyOn(Atomics, 'wait');
  onTestFinished(() => wait.mockRestore());
  return wait;
}

test('a wake-up does not end the wait while the word is unchanged', () => {
  const wait = sleeper().mockReturnValueOnce('ok').mockReturnValueOnce('not-equal');
  expect(waitWhile(word, 0, 0)).toBe(true);
  expect(wait).toHaveBeenCalledTimes(2);
});

test('a thread that never answers is given up', () => {
  sleeper().mockReturnValue('timed-out');
  expect(waitWhile(word, 0, 0)).toBe(false);
});
