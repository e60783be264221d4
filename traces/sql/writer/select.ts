import {
  type From,
  type Ordering,
  type Select,
  type SelectItem,
  isSeriesColumn,
} from '../../language/select.js';
import { nameToSql } from '../quote.js';
import { expressionToSql, qualifierToSql } from './expression.js';

/** `into` is the clause that makes it a SELECT INTO. */
export function selectToSql({ items, from, where, orderBy }: Select, into?: string): string {
  const call = from?.kind === 'series' && from.inSelectList ? fromToSql(from) : undefined;
  let sql = `SELECT ${items.map((item) => itemToSql(item, call)).join(', ')}`;
  if (into) sql += ` ${into}`;
  if (from && !call) sql += ` FROM ${fromToSql(from)}`;
  if (where) sql += ` WHERE ${expressionToSql(where)}`;
  if (orderBy) sql += ` ORDER BY ${orderBy.map(orderingToSql).join(', ')}`;
  return sql;
}

function itemToSql(item: SelectItem, seriesCall: string | undefined): string {
  if (item.kind === 'star') return `${qualifierToSql(item.qualifier)}*`;
  const value = seriesCall && isSeriesColumn(item.value) ? seriesCall : expressionToSql(item.value);
  return value + aliasToSql(item.alias);
}

function fromToSql(from: From): string {
  switch (from.kind) {
    case 'table':
      return nameToSql(from.name) + aliasToSql(from.alias);
    case 'series': {
      const args = [from.start, from.stop, ...(from.step ? [from.step] : [])];
      const call = `generate_series(${args.map(expressionToSql).join(', ')})`;
      if (from.column === undefined) return call + aliasToSql(from.alias);
      // SQL names the column only after an alias, and the function's name is the implied one.
      return `${call}${aliasToSql(from.alias ?? 'generate_series')}(${nameToSql(from.column)})`;
    }
  }
}

function aliasToSql(alias: string | undefined): string {
  return alias === undefined ? '' : ` AS ${nameToSql(alias)}`;
}

function orderingToSql({ key, descending, nulls }: Ordering): string {
  const direction = descending ? ' DESC' : '';
  return expressionToSql(key) + direction + (nulls ? ` NULLS ${nulls.toUpperCase()}` : '');
}
