import type { Table } from '../../traces/binder/catalog.js';
import { LAYOUT, type Layout, type TypeName } from '../../traces/values/type.js';

/** What building and reading a tuple need to know of a column. */
export interface Attribute extends Layout {
  readonly type: TypeName;
}

export function attributesOf(table: Table): Attribute[] {
  return table.columns.map(({ type: { name } }) => {
    const { widthBytes, alignBytes } = LAYOUT[name];
    return { type: name, widthBytes, alignBytes };
  });
}
