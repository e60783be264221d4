import { lstatSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchDirectory, scratchFile } from '../script.testing.js';
import { reportFiles } from './report-files.js';
import { run } from './run.js';

test('a run that fails before it reports leaves neither a stale report nor an empty one', async () => {
  const out = scratchDirectory();
  const [junit, html] = [join(out, 'junit.xml'), join(out, 'page.html')];
  writeFileSync(junit, 'stale');
  const shard = { index: 0, count: 2 };
  const flags = { target: 'model', out, traces: 2, shrinkTime: 0, shard, junit, html };
  await expect(run(flags)).rejects.toThrow('--shard');
  expect(readdirSync(out)).toEqual([]);
});

test('a path that is refused does not keep the other report alive', () => {
  const out = scratchDirectory();
  const html = join(out, 'page.html');
  writeFileSync(html, 'stale');
  expect(() => reportFiles({ junit: out, html })).toThrow('--junit: cannot write');
  expect(readdirSync(out)).toEqual([]);
});

test('a link stays, and the report behind it is emptied', () => {
  const html = join(scratchDirectory(), 'link.html');
  symlinkSync(scratchFile('page.html', 'stale'), html);
  reportFiles({ html });
  expect([lstatSync(html).isSymbolicLink(), readFileSync(html, 'utf8')]).toEqual([true, '']);
});
