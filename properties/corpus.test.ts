/** Each case's `.out` is what psql printed for it on a real PostgreSQL. */
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadTrace } from '../traces/files/load.js';
import { STRATEGIES } from '../traces/language/settings.js';
import { evaluate } from './runner/evaluate.js';
import { withSubject } from './targets/open.js';

const CASES = join(import.meta.dirname, '../traces/corpus/cases');
const scripts = readdirSync(CASES).filter((name) => name.endsWith('.sql'));

describe.each(['model', ...STRATEGIES.map((strategy) => `impl:${strategy}`)])('%s', (target) => {
  test.each(scripts)('prints the recorded output of %s', async (script) => {
    const path = join(CASES, script);
    const { trace } = await loadTrace(path);
    let output = '';
    await withSubject(target, {}, async (subject) => {
      for await (const text of evaluate(trace, subject)) output += text;
    });
    expect(output).toBe(readFileSync(path.replace(/\.sql$/, '.out'), 'utf8'));
  });
});
