/** Moves that remove rows: TRUNCATE, DELETE and VACUUM. */
import { type Table, liveColumns } from '../binder/catalog.js';
import type { Draft } from './draft.js';
import { randomCondition } from './expressions.js';

export function truncate(draft: Draft): void {
  const tables = [draft.table(), draft.dice.chance(0.2) ? draft.table() : undefined];
  const names = tables.flatMap((table) => (table === undefined ? [] : [table.name]));
  if (names.length > 0) draft.add({ kind: 'truncate', tables: names });
}

export function deleteRows(draft: Draft): void {
  const table = draft.table();
  if (table === undefined) return;
  deleteFrom(draft, table);
  if (draft.status === 'idle' && draft.maybe('vacuum', 0.5)) vacuum(draft, table);
}

export function deleteFrom(draft: Draft, table: Table): void {
  const where = draft.dice.chance(0.7) && {
    where: randomCondition(draft, { columns: liveColumns(table), fallible: false }),
  };
  draft.add({ kind: 'delete', table: table.name, ...where });
}

export function vacuum(
  draft: Draft,
  table: Table | undefined = draft.table(({ view }) => !view || !!view.materialized),
): void {
  if (table === undefined) return;
  if (draft.status === 'open' && draft.dice.chance(0.9)) draft.add({ kind: 'commit' });
  draft.add({
    kind: 'vacuum',
    tables: [table.name],
    ...(draft.dice.chance(0.5) && { freeze: true }),
  });
}
