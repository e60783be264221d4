import fc from 'fast-check';
import { expect, it } from 'vitest';
import { InputError } from '../errors.js';
import { hostileTrace } from '../sql/hostile.testing.js';
import { parseJsonTrace, traceToJson } from './json.js';

const holding = (operation: unknown) =>
  JSON.stringify({ version: 1, settings: {}, operations: [{ kind: 'begin' }, operation] });

it('reads back what it wrote, one operation a line', () => {
  const property = fc.property(hostileTrace, (trace) => {
    const json = traceToJson(trace);
    expect(parseJsonTrace(json, 'a.json')).toStrictEqual(trace);
    expect(json.split('\n')).toHaveLength(trace.operations.length + 7);
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});

it.each([
  ['', ':1:1: invalid JSON: unexpected end of file'],
  ['{\n  "version": 1,\n  "settings": oops\n}', ':3:15: invalid JSON: unexpected "o"'],
  ['{\n  "a": [1.5, tr', ':2:16: invalid JSON: unexpected end of file'],
  ['{"a": "\\u00e9", }', ':1:17: invalid JSON: unexpected "}"'],
  ['{} {}', ':1:4: invalid JSON: unexpected "{"'],
  ['[]', ': expected object'],
  ['{}', ': version: expected format version 1'],
  [
    '{"version": 2, "steps": []}',
    ': version: format version 2 needs a newer bulkcheck; this one reads version 1',
  ],
  ['{"version": 1, "settings": {}}', ': operations: missing field'],
  ['{"version": 1, "settings": {"fsync": 0}, "operations": []}', ': settings.fsync: unknown field'],
  [holding(null), ': operations[1]: expected operation'],
  [holding({ kind: 'merge' }), ': operations[1].kind: unknown operation'],
  [holding({ kind: 'truncate' }), ': operations[1].tables: missing field'],
  [
    holding({ kind: 'truncate', tables: ['t', ''] }),
    ': operations[1].tables[1]: expected a name of 1 to 63 bytes',
  ],
  [
    holding({ kind: 'insertValues', table: 't', rows: [[{ kind: 'integer', digits: '01' }]] }),
    ': operations[1].rows[0][0].digits: expected an integer in decimal',
  ],
])('names the place of the fault in %j', (text, complaint) => {
  expect(() => parseJsonTrace(text, 'a.json')).toThrow(new InputError(`a.json${complaint}`));
});

const id = { name: 'id', type: { name: 'text' } };
const query = { items: [{ kind: 'star' }] };
const raise = { kind: 'raise', level: 'notice', message: '%% %', args: [] };

it.each([
  [
    { kind: 'createTable', table: 't', columns: [{ ...id, serial: true }], constraints: [] },
    'a serial column of type text',
  ],
  [
    {
      kind: 'alterTable',
      table: 't',
      actions: [
        { kind: 'addColumn', column: id, constraints: [{ kind: 'unique', columns: ['k'] }] },
      ],
    },
    'ADD COLUMN with a key on other columns',
  ],
  [
    { kind: 'createTableAs', table: 't', query, form: 'selectInto', noData: true },
    'SELECT INTO with noData',
  ],
  [
    { kind: 'createFunction', name: 'f', body: { kind: 'trigger', instructions: [raise] } },
    'RAISE without one % for each argument',
  ],
])('refuses what SQL cannot say: %#', (operation, part) => {
  expect(() => parseJsonTrace(holding(operation), 'a.json')).toThrow(
    new InputError(`a.json: operations[1]: ${part} is not supported`),
  );
});
