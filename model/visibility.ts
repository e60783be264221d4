/** What FREEZE needs, and what it gives away. */
import type { Database, Storage } from './database.js';

/**
 * A frozen row cannot be rolled back by itself, so its storage must go if its subtransaction does.
 * `depth` is the number of open savepoints.
 */
export function mayFreeze({ createdAt, replacedAt }: Storage, depth: number): boolean {
  return createdAt === depth || replacedAt === depth;
}

export function afterCommit(db: Database): Database {
  const old = { createdAt: undefined, replacedAt: undefined };
  return db.map(({ createdAt, replacedAt }) =>
    (createdAt ?? replacedAt) === undefined ? undefined : old,
  );
}

/** A released savepoint hands what it made to the depth that remains. */
export function afterRelease(db: Database, depth: number): Database {
  const handUp = (at: number | undefined): number | undefined => at && Math.min(at, depth);
  return db.map((old) => ({
    createdAt: handUp(old.createdAt),
    replacedAt: handUp(old.replacedAt),
  }));
}

/** PostgreSQL remembers only a table's latest replacement, so undoing that one forgets any other. */
export function afterRollbackTo(saved: Database, undone: Database): Database {
  return saved.map((old, table) => {
    const latest = undone.storages.get(table);
    const isSameTable = latest !== undefined && latest.createdAt === old.createdAt;
    return isSameTable && latest.replacedAt !== old.replacedAt ? { replacedAt: undefined } : {};
  });
}

/**
 * A snapshot hides newer rows, but not a newer catalog or newer storage. So after another
 * connection's TRUNCATE it sees an empty table, plus whatever was loaded there frozen.
 */
export function seenThrough(snapshot: Database, current: Database): Database {
  return current.map(({ identity, frozen }, table) => {
    const old = snapshot.storages.get(table);
    return { rows: old?.identity === identity ? old.rows : frozen };
  });
}

/** A crash keeps every commit, but empties unlogged tables. */
export function afterCrash(durable: Database): Database {
  const db = durable.copy();
  for (const table of db.catalog.tables.values()) if (table.unlogged) db.newStorage(table, 0);
  return afterCommit(db);
}
