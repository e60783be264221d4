import { expect, test } from 'vitest';
import { parseJsonTrace, traceToJson } from '../traces/files/json.js';
import { readScript } from '../traces/sql/read.js';
import { traceToSql } from '../traces/sql/write.js';
import { generated } from './suite.testing.js';

const TRACES = 50;

/** Compares bytes as text, which is quicker and gives a readable difference. */
function plain(value: unknown): unknown {
  if (Buffer.isBuffer(value)) return { bytes: value.toString('latin1') };
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(plain);
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, plain(each)]));
}

test('a generated trace is read back as itself, from JSON and from SQL', async () => {
  for (const trace of generated('round trip', TRACES)) {
    expect(plain(parseJsonTrace(traceToJson(trace), 'trace.json'))).toEqual(plain(trace));
    const script = await readScript(Buffer.from(traceToSql(trace)), 'trace.sql');
    expect(plain(script.trace)).toEqual(plain(trace));
  }
});
