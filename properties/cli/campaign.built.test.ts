import { expect, test } from 'vitest';
import type { Summary } from '../report/summary.js';
import { combineDigests } from '../runner/digest.js';
import { VERSION } from '../version.js';
import { bulkcheck } from './bulkcheck.testing.js';

function json(...args: string[]): Summary {
  const { status, stdout, stderr } = bulkcheck([...args, '--json']);
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

test('a run picks a seed and prints it first; that seed gives the same digest again', () => {
  const { status, stdout } = bulkcheck(['run', '--traces', '10']);
  expect(status, stdout).toBe(0);
  expect(stdout).toMatch(/operations +[\d,]+, [\d.]+ a trace/);
  expect(stdout).toMatch(/[\d.]+% cross a batch or page boundary/);
  const [, seed = '', digest] = /^seed (\w+) [^]*\n {2}digest +(\w+)\n/.exec(stdout) ?? [];

  const again = json('run', '--traces', '10', '--seed', seed);
  expect(again).toMatchObject({ seed, digest, traces: 10, failures: [] });
  expect(json('run', '--traces', '10', '--seed', `${seed}x`).digest).not.toBe(digest);
});

test("replaying a seed and an index reruns just that one of the campaign's traces", () => {
  const campaign = json('run', '--seed', 'pair', '--traces', '2');
  const first = json('replay', '--seed', 'pair', '--index', '0');
  const second = json('replay', '--seed', 'pair', '--index', '1');
  expect(second).toMatchObject({ traces: 1, version: VERSION });
  expect(first.operations + second.operations).toBe(campaign.operations);
  expect(combineDigests(first.digest, second.digest)).toBe(campaign.digest);
});

test('replaying a seed says which version it is', () => {
  const { stdout } = bulkcheck(['replay', '--seed', 'any', '--index', '3', '--target', 'model']);
  expect(stdout).toContain(`bulkcheck ${VERSION}`);
});
