import type * as t from 'io-ts';
import { oneOf, record } from '../language/codec.js';

export const SqlType = record({ name: oneOf('bool', 'int2', 'int4', 'int8', 'text') });
export type SqlType = t.TypeOf<typeof SqlType>;
export type TypeName = SqlType['name'];

export const BOOL: SqlType = { name: 'bool' };
export const INT4: SqlType = { name: 'int4' };
export const INT8: SqlType = { name: 'int8' };
export const TEXT: SqlType = { name: 'text' };

export type IntegerName = 'int2' | 'int4' | 'int8';

export function isInteger(name: string): name is IntegerName {
  return name === 'int2' || name === 'int4' || name === 'int8';
}

/** How a type lies in a tuple. A width of `VARIABLE` marks a varlena. */
export interface Layout {
  readonly widthBytes: number;
  readonly alignBytes: number;
}

export const VARIABLE = -1;

export const LAYOUT: Readonly<Record<TypeName, Layout>> = {
  bool: { widthBytes: 1, alignBytes: 1 },
  int2: { widthBytes: 2, alignBytes: 2 },
  int4: { widthBytes: 4, alignBytes: 4 },
  int8: { widthBytes: 8, alignBytes: 8 },
  text: { widthBytes: VARIABLE, alignBytes: 4 },
};
