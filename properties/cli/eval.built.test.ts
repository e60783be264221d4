import { readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFile } from '../script.testing.js';
import { bulkcheck } from './bulkcheck.testing.js';

test('eval prints rows, errors and timings on stdout, and exits 0', () => {
  const script = scratchFile(
    'timed.sql',
    'SELECT 1, NULL;\n\\timing\nCHECKPOINT;\nSELECT 1 / 0;\n\\timing\nSELECT 2;\n',
  );
  const { status, stdout, stderr } = bulkcheck(['eval', script]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(stdout.replace(/^Time: \d+\.\d{3} ms.*$/gm, 'Time')).toBe(
    '1|\nTime\nERROR:  22012\nTime\n2\n',
  );
});

test('--explain tells on stderr how the engine ran each load', () => {
  const script = scratchFile(
    'load.sql',
    'CREATE TABLE t AS SELECT g FROM generate_series(1, 1500) g;',
  );
  const { status, stdout, stderr } = bulkcheck(['eval', script, '--target', 'impl', '--explain']);
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
  expect(stderr).toMatch(/^CREATE AS t: multi.*\n {2}t: multi.*batches 1000, 500\n$/);
  expect(bulkcheck(['eval', script, '--explain']).status).toBe(2);
});

test('with a data directory, the engine loads a file onto real files and keeps them', () => {
  const script = scratchFile(
    'load.sql',
    "CREATE TABLE t (k int);\n\\copy t FROM 'rows.txt'\n-- @crash\nSELECT sum(k) FROM t;\n",
  );
  const dataDir = join(dirname(script), 'data');
  writeFileSync(join(dirname(script), 'rows.txt'), '1\n2\n3\n');
  const result = bulkcheck(['eval', script, '--target', 'impl', '--data-dir', dataDir]);
  expect(result).toEqual({ status: 0, stdout: '6\n', stderr: '' });
  expect(readdirSync(dataDir)).not.toEqual([]);
});
