import { expect, test } from 'vitest';
import { withBug } from './plant.js';

const bug = { name: 'example', file: 'a.js', find: 'sync();', replace: '$&;' };

test('a bug replaces its one match, literally', () => {
  expect(withBug(bug, 'write(); sync(); done();')).toBe('write(); $&; done();');
});

test.each([
  ['write();', '0 times'],
  ['sync(); sync();', '2 times'],
])('a bug refuses %j', (source, message) => {
  expect(() => withBug(bug, source)).toThrow(message);
});
