/** A SELECT as written: one source, no joins, no GROUP BY. */
import type * as t from 'io-ts';
import { Flag, Name, nonEmpty, oneOf, record, variants } from './codec.js';
import { Expression, subexpressions } from './expression.js';

const From = variants('source', {
  table: record({ name: Name }, { alias: Name }),
  /** `generate_series(start, stop, step) alias(column)` */
  series: record(
    { start: Expression, stop: Expression },
    { step: Expression, alias: Name, column: Name },
  ),
});
export type From = t.TypeOf<typeof From>;

const SelectItem = variants('select item', {
  star: record({}, { qualifier: Name }),
  expression: record({ value: Expression }, { alias: Name }),
});
export type SelectItem = t.TypeOf<typeof SelectItem>;

const Ordering = record({ key: Expression }, { descending: Flag, nulls: oneOf('first', 'last') });
export type Ordering = t.TypeOf<typeof Ordering>;

export const Select = record(
  { items: nonEmpty(SelectItem) },
  { from: From, where: Expression, orderBy: nonEmpty(Ordering) },
);
export type Select = t.TypeOf<typeof Select>;

/** Every expression in the SELECT, at any depth. */
export function expressionsOf({ items, from, where, orderBy = [] }: Select): Expression[] {
  return [
    ...items.map((item) => (item.kind === 'star' ? undefined : item.value)),
    ...(from?.kind === 'series' ? [from.start, from.stop, from.step] : []),
    where,
    ...orderBy.map(({ key }) => key),
  ].flatMap((expression) => (expression ? subexpressions(expression) : []));
}
