/** What VACUUM makes of a page hangs on several writes to one table, which chance would seldom give. */
import { type Table, leavesOf } from '../binder/catalog.js';
import type { Draft } from './draft.js';
import { addLoad, copy, insertValues } from './loads.js';
import { deleteFrom, vacuum } from './removal.js';
import { holdSnapshot, readAsReader } from './sessions.js';

/** Rounds of a write and a VACUUM. A write may abort, and a reader may look on from before it. */
export function ageRows(draft: Draft): void {
  const { dice } = draft;
  const name = draft.table(
    (table) => !table.view && leavesOf(draft.catalog, table).length > 0,
  )?.name;
  if (name === undefined) return;
  if (draft.status === 'open') draft.add({ kind: 'commit' });
  const table = (): Table => draft.catalog.tables.get(name)!;
  const load = (): void => addLoad(draft, draft.maybe('copy', 0.3) ? copy : insertValues, table());

  for (let round = 0, rounds = dice.int(2, 3); round < rounds && draft.isUsable(name); round++) {
    const isWatched = draft.maybe('readers', 0.2);
    if (isWatched) holdSnapshot(draft);
    const aborts = round > 0 && draft.maybe('transactions', 0.45) && draft.add({ kind: 'begin' });
    if (round > 0 && draft.maybe('delete', 0.5)) deleteFrom(draft, table());
    else load();
    if (aborts) draft.add({ kind: 'rollback' });
    if (round === 0 || aborts || dice.chance(0.6)) vacuum(draft, table());
    if (isWatched) readAsReader(draft, table());
  }
}
