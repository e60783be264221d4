/** Traces that need not make sense, built from whatever is hardest to write down and read back. */
import fc from 'fast-check';
import { Name } from '../language/codec.js';
import type { Expression, Operator } from '../language/expression.js';
import type { Operation } from '../language/operation.js';
import type { Select } from '../language/select.js';
import { STRATEGIES } from '../language/settings.js';
import { TRACE_VERSION, type Trace } from '../language/trace.js';
import { KEYWORDS_ADDED_BY_19, KEYWORDS_IN_15 } from './keywords.js';

// prettier-ignore
const FRAGMENTS = [
  'a', 'E', '1', ' ', '\t', '\n', '\r', '\r\n', "'", '"', '`', '$$', '$a$', ';', '(', ')', ':a', '\\',
  '\\N', '\\.', '\n\\.\n', '\\q', '\\377', '\\x41', '--', '\n-- @crash\n', '/*', '*/', 'U&"', ' from ',
  '<script>', 'é', '😀', '\uFEFF', '\u2028', '\u0085', '\u00A0', '\x1B',
];

/** A record with all of `required` and any of `optional`. */
function shape<const R, const O = unknown>(
  required: { [K in keyof R]: fc.Arbitrary<R[K]> },
  optional?: { [K in keyof O]: fc.Arbitrary<O[K]> },
) {
  const some = fc.record({ ...optional! }, { requiredKeys: [] });
  return fc.tuple(fc.record<R>(required), some).map(([a, b]) => ({ ...a, ...b }));
}

const is = fc.constantFrom;
const flag = fc.constant(true as const);
const several = <T>(item: fc.Arbitrary<T>) => fc.array(item, { minLength: 1, maxLength: 3 });

const text = fc.string({ unit: is(...FRAGMENTS), maxLength: 6 });
const keyword = is(...KEYWORDS_IN_15, ...KEYWORDS_ADDED_BY_19, 'stdin', 'program', 'if', 'nulls');
const name = fc.oneof(is('t', 'k'), keyword, text.filter(Name.is));
const names = several(name);
const type = shape({ name: is('bool', 'int2', 'int4', 'int8', 'text') });

export const hostileBytes: fc.Arbitrary<Buffer> = fc.oneof(
  text.map((each) => Buffer.from(`${each}\n`)),
  text.map((each) => Buffer.from(each)),
  fc.uint8Array().map((each) => Buffer.from(each)),
  fc.array(is(0, 0xff, 0x0a, 0x27, 0x5c, 0x33, 0x37)).map((each) => Buffer.from(each)),
);

const OPERATORS: Operator[] = ['+', '-', '*', '/', '%', '||', '=', '<>', '<', '>=', 'and', 'or'];

const { expression } = fc.letrec<{ expression: Expression }>((tie) => ({
  expression: fc.oneof(
    { maxDepth: 4, depthSize: 'max' },
    fc.oneof(
      shape({ kind: is('null', 'leafName') }),
      shape({ kind: is('boolean'), value: fc.boolean() }),
      shape({ kind: is('integer'), digits: fc.oneof(fc.integer(), fc.bigInt()).map(String) }),
      shape({ kind: is('string'), value: text }),
      shape({ kind: is('column'), name }, { qualifier: name }),
    ),
    shape({
      kind: is('unary'),
      operator: is('negate', 'not', 'isNull', 'isNotNull'),
      operand: tie('expression'),
    }).filter(({ operator, operand }) => operator !== 'negate' || operand.kind !== 'integer'),
    shape({
      kind: is('binary'),
      operator: is(...OPERATORS),
      left: tie('expression'),
      right: tie('expression'),
    }),
    shape({ kind: is('cast'), operand: tie('expression'), type }),
    shape({
      kind: is('call'),
      name: is('length', 'repeat', 'md5', 'count', 'sum', 'min', 'max'),
      args: fc.array(tie('expression'), { maxLength: 2 }),
    }),
  ),
}));

const series = { kind: is('series'), start: expression, stop: expression };
const query: fc.Arbitrary<Select> = shape(
  {
    items: several(
      fc.oneof(
        shape({ kind: is('star') }),
        shape({ kind: is('expression'), value: expression }, { alias: name }),
      ),
    ),
  },
  {
    from: fc.oneof(
      shape({ kind: is('table'), name }, { alias: name }),
      shape(series, { step: expression }),
      shape({ ...series, alias: name }, { column: name }),
    ),
    where: expression,
    orderBy: several(shape({ key: expression }, { descending: flag, nulls: is('first', 'last') })),
  },
);

const limits = several(fc.oneof(is('minvalue', 'maxvalue'), expression));
const constraint = fc.oneof(
  shape({ kind: is('check'), condition: expression }, { name }),
  shape({ kind: is('unique', 'primaryKey'), columns: names }, { name }),
);

const copy = shape(
  {
    kind: is('copy'),
    table: name,
    options: shape({}, { freeze: flag, delimiter: text, null: text }),
    data: fc.oneof(
      { weight: 4, arbitrary: shape({ kind: is('inline'), bytes: hostileBytes }) },
      shape({ kind: is('file'), path: text.map((each) => `/data/x${each}x`) }),
    ),
  },
  { columns: names },
);

const operation: fc.Arbitrary<Operation> = fc.oneof(
  shape(
    {
      kind: is('createTable'),
      table: name,
      columns: several(shape({ name, type }, { notNull: flag, default: expression })),
      constraints: fc.array(constraint, { maxLength: 2 }),
    },
    { partitionBy: shape({ strategy: is('range'), columns: names }) },
  ),
  shape({
    kind: is('createPartition'),
    table: name,
    parent: name,
    bound: fc.oneof(
      shape({ kind: is('default') }),
      shape({ kind: is('range'), from: limits, to: limits }),
    ),
  }),
  shape({ kind: is('truncate'), tables: names }),
  shape(
    {
      kind: is('insertValues'),
      table: name,
      rows: several(several(fc.oneof(is('default'), expression))),
    },
    { columns: names },
  ),
  shape({ kind: is('insertSelect', 'createTableAs'), table: name, query }, { columns: names }),
  { weight: 4, arbitrary: copy },
  shape({ kind: is('select'), query }),
  shape({ kind: is('checkpoint', 'begin', 'commit', 'rollback') }),
  shape({ kind: is('crash') }, { diskSeed: fc.nat(2 ** 32 - 1) }),
  shape({ kind: is('timing') }, { on: flag }),
);

export const hostileTrace: fc.Arbitrary<Trace> = shape({
  version: is(TRACE_VERSION),
  settings: shape(
    {},
    { 'bulkcheck.strategy': is(...STRATEGIES), 'bulkcheck.batch_rows': is(1, 1000) },
  ),
  operations: fc.array(operation, { maxLength: 5 }),
});
