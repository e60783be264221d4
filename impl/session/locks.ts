import { SqlError } from '../../traces/errors.js';

export type LockMode = 'read' | 'exclusive';

/** One transaction's table locks, in the order taken, so that a savepoint can give the later ones up. */
export class Locks {
  private readonly taken: { mode: LockMode; table: string }[] = [];
  private readonly held = { read: new Set<string>(), exclusive: new Set<string>() };

  get count(): number {
    return this.taken.length;
  }

  /** Connections take turns, so a wait could never end: a conflict fails at once. */
  acquire(mode: LockMode, tables: readonly string[], others: readonly Locks[]): void {
    const conflicting = mode === 'read' ? 'exclusive' : 'read';
    for (const table of tables) {
      if (others.some(({ held }) => held[conflicting].has(table))) {
        throw new SqlError('lockNotAvailable');
      }
      if (this.held[mode].has(table)) continue;
      this.held[mode].add(table);
      this.taken.push({ mode, table });
    }
  }

  releaseTo(count: number): void {
    for (const { mode, table } of this.taken.splice(count)) this.held[mode].delete(table);
  }
}
