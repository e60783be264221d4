import type { TypeName } from '../values/type.js';

/** The integer type behind each spelling of serial. The first spelling of a type is the one written. */
export const SERIALS: ReadonlyMap<string, TypeName> = new Map([
  ['smallserial', 'int2'],
  ['serial', 'int4'],
  ['bigserial', 'int8'],
  ['serial2', 'int2'],
  ['serial4', 'int4'],
  ['serial8', 'int8'],
]);
