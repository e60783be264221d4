/** Relations made from a query: CREATE TABLE AS, views, materialized views, and REFRESH. */
import { SqlError, Unsupported } from '../errors.js';
import type { Scalar } from '../expressions/scalar.js';
import type { OperationOf } from '../language/operation.js';
import { expressionsOf } from '../language/select.js';
import { isString } from '../values/type.js';
import type { Column, Table } from './catalog.js';
import type { Change } from './change.js';
import { settle } from './coerce.js';
import { newTable } from './create-table.js';
import { wholeRow } from './insert.js';
import { claimName, isTaken, openTable } from './names.js';
import type { Load, Query } from './plan.js';
import { type AnalysedQuery, analyseQuery } from './query.js';

function settled({ outputs }: AnalysedQuery): Scalar[] {
  return outputs.map(({ term }) => settle(term));
}

function columnsOf({ outputs, collated }: AnalysedQuery, names: readonly string[] = []): Column[] {
  if (names.length > outputs.length) throw new SqlError('syntaxError');
  return outputs.map(({ name, term }, at) => ({
    name: names[at] ?? name,
    type: settle(term).type,
    ...(collated && isString(settle(term).type.name) && { collation: 'derived' }),
  }));
}

function fill(statement: 'createAs' | 'refresh', table: Table, query: Query): Load {
  const source = { kind: 'query', query } as const;
  return {
    kind: 'load',
    statement,
    table,
    source,
    columns: wholeRow(table),
    freeze: statement === 'refresh',
  };
}

export function createTableAs(change: Change, create: OperationOf<'createTableAs'>): void {
  const { catalog } = change;
  const { form, noData } = create;
  const analysed = analyseQuery({ catalog }, create.query);
  if (form === 'matview' && create.unlogged) throw new SqlError('featureNotSupported');
  if (create.ifNotExists && isTaken(catalog, create.table)) return;
  claimName(catalog, create.table);
  const query = noData ? undefined : analysed.plan(settled(analysed));
  const table = newTable(catalog, create.table, columnsOf(analysed, create.columns), create);
  const view = {
    ...analysed.definition,
    materialized: true,
    ...(noData && { unpopulated: noData }),
  } as const;
  change.create(form === 'matview' ? { ...table, view } : table);
  if (query) change.steps.push(fill('createAs', table, query));
}

export function createView(change: Change, create: OperationOf<'createView'>): void {
  const analysed = analyseQuery({ catalog: change.catalog }, create.query);
  const counts = expressionsOf(create.query).some(
    ({ kind }) => kind === 'rowCount' || kind === 'userCall',
  );
  if (analysed.aggregated || create.query.orderBy || counts) {
    throw new Unsupported('a view with an aggregate, a count or ORDER BY');
  }
  const table = newTable(change.catalog, create.view, columnsOf(analysed, create.columns), {});
  change.create({ ...table, view: analysed.definition });
}

export function refresh(change: Change, { view: name, noData }: OperationOf<'refresh'>): void {
  const table = openTable(change.catalog, name);
  if (!table.view?.materialized)
    throw new SqlError(table.view ? 'wrongObjectType' : 'featureNotSupported');
  const { unpopulated: _, ...view } = table.view;
  change.lock([table]);
  change.update(name, { view: { ...view, ...(noData && { unpopulated: noData }) } });
  change.steps.push({ kind: 'newStorage', table });
  if (noData) return;
  const reads = new Set<string>();
  const analysed = analyseQuery({ catalog: change.catalog, reads }, view.query);
  if (reads.has(name)) throw new Unsupported('a materialized view that counts its own rows');
  change.steps.push(fill('refresh', table, analysed.plan(settled(analysed))));
}
