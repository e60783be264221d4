/** The features that types, expressions, text and names need, wherever they stand. */
import { type Expression, isCollated, operandsOf } from '../language/expression.js';
import type { SqlType } from '../values/type.js';
import type { Feature } from './features.js';

/** Nested, and with gaps, so that a rule can be written as `condition && feature`. */
export type Needs = Feature | false | undefined | readonly Needs[];

const TESTS = new Set(['=', '<>', '<', '<=', '>', '>=', 'isNull', 'isNotNull']);
/** PostgreSQL's threshold. A longer value, or a longer line of COPY, is bound to pass it. */
const TOAST_BYTES = 2032;

export function ofType({ name }: SqlType): Needs {
  return name !== 'int4' && name !== 'int8' && name !== 'text' && 'allTypes';
}

/** For an expression that is stored, returned or computed with. */
export function ofValue(value: Expression | undefined): Needs {
  if (value === undefined) return [];
  // A comparison in such a place is a value of type bool.
  if (isSimpleTest(value)) return ['allTypes', ofCondition(value)];
  return ofTree(value);
}

export function ofCondition(condition: Expression | undefined): Needs {
  if (condition === undefined) return [];
  return isSimpleTest(condition) ? operandsOf(condition).map(ofTree) : ofTree(condition);
}

function ofTree(expression: Expression): Needs {
  const { kind } = expression;
  return [
    !isPlain(expression) && 'expressions',
    (kind === 'rowCount' || kind === 'userCall') && 'counts',
    kind === 'boolean' && 'allTypes',
    kind === 'cast' && ofType(expression.type),
    kind === 'string' && ofString(expression.value),
    operandsOf(expression).map(ofTree),
  ];
}

function isPlain(expression: Expression): boolean {
  const kinds = ['null', 'boolean', 'integer', 'string', 'column'];
  return kinds.includes(expression.kind) && !isCollated(expression);
}

function isSimpleTest(expression: Expression): boolean {
  if (!('operator' in expression) || !TESTS.has(expression.operator)) return false;
  return operandsOf(expression).every(isPlain);
}

function ofString(text: string): Needs {
  const isBytea = /^\\x[\da-f]*$/.test(text);
  return [
    isBytea ? 'allTypes' : /[^ -~]|\\/.test(text) && 'awkwardText',
    !isBytea && text.length > TOAST_BYTES && 'toast',
  ];
}

const PLAIN_ESCAPES = /(?<=^|[\t\r\n,;| ])(\\N|\\\\x[\da-f]*)(?=$|[\t\r\n,;| ])/g;

/** Plain data in text format splits at each delimiter, and has no escape but NULL's and bytea's. */
export function ofCopyData(bytes: Buffer, csv = false): Needs {
  const data = bytes.toString('latin1');
  const escapes = csv ? data.includes('\\.') : data.replace(PLAIN_ESCAPES, '').includes('\\');
  return [
    (escapes || /[^ -~\t\r\n]/.test(data)) && 'awkwardText',
    !csv && data.includes('\\\\x') && !escapes && 'allTypes',
    data.includes('\r') && 'copyOptions',
    data.split(/[\r\n]/).some((line) => line.length > TOAST_BYTES) && 'toast',
  ];
}

// prettier-ignore
const NAMING_FIELDS = new Set([
  'table', 'tables', 'parent', 'view', 'name', 'names', 'column', 'columns', 'alias', 'qualifier',
  'function', 'newTable',
]);

/** Finds the names at any depth of an operation. */
export function ofNames(part: unknown, field = ''): Needs {
  if (typeof part === 'string') {
    return NAMING_FIELDS.has(field) && !/^[a-z_][a-z\d_]*$/.test(part) && 'awkwardNames';
  }
  if (Array.isArray(part)) return part.map((item) => ofNames(item, field));
  if (typeof part !== 'object' || part === null || Buffer.isBuffer(part)) return [];
  return Object.entries(part).map(([key, value]) => ofNames(value, key));
}
