import { expect, test } from 'vitest';
import { type Outcome, type Statement, type Target, checkTarget } from '../index.js';

type Row = Map<string, string | null>;

/** An engine that can only create tables, insert literals and read everything back. */
class ToyEngine implements Target {
  readonly name = 'toy';
  private tables = new Map<string, { columns: string[]; rows: Row[] }>();

  reset() {
    this.tables.clear();
  }

  execute(statement: Statement): Outcome {
    if (statement.kind === 'createTable') {
      const columns = statement.columns.map(({ name }) => name);
      this.tables.set(statement.table, { columns, rows: [] });
      return { kind: 'done' };
    }
    if (statement.kind === 'insertValues') {
      const table = this.tables.get(statement.table)!;
      const names = statement.columns ?? table.columns;
      for (const items of statement.rows) {
        const row: Row = new Map();
        items.forEach((item, at) => {
          if (typeof item === 'string') throw new Error('DEFAULT is not among the capabilities');
          if (item.kind === 'integer') row.set(names[at]!, item.digits);
          if (item.kind === 'string') row.set(names[at]!, item.value);
        });
        table.rows.push(row);
      }
      return { kind: 'count', count: statement.rows.length };
    }
    if (statement.kind === 'select' && statement.query.from?.kind === 'table') {
      const { columns, rows } = this.tables.get(statement.query.from.name)!;
      return {
        kind: 'rows',
        rows: rows.map((row) => columns.map((name) => row.get(name) ?? null)),
      };
    }
    throw new Error(`${statement.kind} is not among the capabilities`);
  }
}

test('the toy engine loads rows as PostgreSQL does', async () => {
  const options = { capabilities: ['insertValues'], seed: 'toy', traces: 30 } as const;
  const summary = await checkTarget(new ToyEngine(), options);
  expect(summary.successfulLoads).toBeGreaterThan(30);
}, 60_000);
