/** The parts of a table definition, as written. */
import * as t from 'io-ts';
import { SqlType } from '../values/type.js';
import { Flag, Name, nonEmpty, oneOf, record, variants } from './codec.js';
import { Expression } from './expression.js';

export const ColumnDefinition = record(
  { name: Name, type: SqlType },
  { notNull: Flag, default: Expression },
);
export type ColumnDefinition = t.TypeOf<typeof ColumnDefinition>;

/** A constraint written on a column is read as the table constraint that means the same. */
export const Constraint = variants('constraint', {
  check: record({ condition: Expression }, { name: Name }),
  unique: record({ columns: nonEmpty(Name) }, { name: Name }),
  primaryKey: record({ columns: nonEmpty(Name) }, { name: Name }),
});
export type Constraint = t.TypeOf<typeof Constraint>;

export const PartitionKey = record({ strategy: oneOf('range'), columns: nonEmpty(Name) });
export type PartitionKey = t.TypeOf<typeof PartitionKey>;

const RangeLimit = t.union([oneOf('minvalue', 'maxvalue'), Expression]);
export type RangeLimit = t.TypeOf<typeof RangeLimit>;

export const BoundDefinition = variants('partition bound', {
  default: record({}),
  range: record({ from: nonEmpty(RangeLimit), to: nonEmpty(RangeLimit) }),
});
export type BoundDefinition = t.TypeOf<typeof BoundDefinition>;
