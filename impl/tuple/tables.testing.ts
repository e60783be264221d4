import type { Column, Table } from '../../traces/binder/catalog.js';
import type { TypeName } from '../../traces/values/type.js';

export type ColumnSketch = TypeName | ({ type: TypeName } & Partial<Omit<Column, 'type'>>);

export function tableOf(sketches: readonly ColumnSketch[]): Table {
  const columns = sketches.map((sketch, i): Column => {
    const { type, ...rest } = typeof sketch === 'string' ? { type: sketch } : sketch;
    return { name: `c${i}`, type: { name: type }, ...rest };
  });
  return {
    name: 't',
    columns,
    checks: [],
    indexes: [],
    triggers: [],
    sequences: [],
    partitions: [],
  };
}
