/** Moves that make views and materialized views, and refresh them. */
import { liveColumns } from '../binder/catalog.js';
import type { Draft } from './draft.js';
import { randomCondition } from './expressions.js';
import { queryAlone } from './queries.js';
import { column, item } from './syntax.js';
import { addTrigger } from './triggers.js';

export function createView(draft: Draft): void {
  const { dice } = draft;
  const table = draft.table();
  if (table === undefined) return;
  const columns = liveColumns(table);
  const view = draft.freshName('v');
  const query = {
    items: dice.chance(0.5)
      ? [{ kind: 'star' } as const]
      : dice.some(columns).map(({ name }) => item(column(name))),
    from: { kind: 'table', name: table.name } as const,
    ...(dice.chance(0.2) && { where: randomCondition(draft, { columns, fallible: false }) }),
  };
  draft.add({ kind: 'createView', view, query });
  if (draft.isUsable(view) && dice.chance(0.8)) addTrigger(draft, draft.catalog.tables.get(view));
}

export function createOrRefreshMatview(draft: Draft): void {
  const { dice } = draft;
  const existing = draft.table(({ view }) => view?.materialized === true);
  const noData = dice.chance(0.15) && ({ noData: true } as const);
  if (existing !== undefined && dice.chance(0.8)) {
    draft.add({ kind: 'refresh', view: existing.name, ...noData });
    return;
  }
  const table = draft.freshName('m');
  const fillfactor = draft.maybe('fillfactor', 0.3) && { fillfactor: dice.int(10, 100) };
  draft.addLikelyToSucceed(() => ({
    kind: 'createTableAs',
    form: 'matview',
    table,
    query: queryAlone(draft, 0.8),
    ...noData,
    ...fillfactor,
  }));
  if (draft.isUsable(table) && dice.chance(0.4)) draft.add({ kind: 'refresh', view: table });
}
