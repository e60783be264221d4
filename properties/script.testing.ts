import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { loadTrace } from '../traces/files/load.js';
import type { Trace } from '../traces/language/trace.js';

/** An empty directory that goes away with the test. */
export function scratchDirectory(): string {
  const directory = mkdtempSync(join(tmpdir(), 'bulkcheck-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return directory;
}

export function scratchFile(name: string, content: string): string {
  const path = join(scratchDirectory(), name);
  writeFileSync(path, content);
  return path;
}

export async function traceOf(sql: string): Promise<Trace> {
  return (await loadTrace(scratchFile('script.sql', sql))).trace;
}
