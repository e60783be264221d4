import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { readScript } from '../sql/read.js';
import { operationToSql } from '../sql/write.js';
import { traceToJson } from './json.js';

const page = readFileSync(new URL('../../docs/language.md', import.meta.url), 'utf8');
const [script = '', json, ...copies] = page.match(/(?<=```(?:sql|json)\n)[^`]*/g) ?? [];
const read = async (sql: string) => (await readScript(Buffer.from(sql), 'language.md')).trace;

it('the language reference shows one trace in both forms', async () => {
  expect(traceToJson(await read(script))).toBe(json);
});

it('the language reference shows COPY data as it is written', async () => {
  const { operations } = await read(copies.join(''));
  expect(operations).toHaveLength(2);
  expect(operations.map((each) => `${operationToSql(each)}\n`)).toEqual(copies);
});
