import {
  type Catalog,
  type Column,
  type Table,
  familyOf,
  hasStorage,
  tableNamed,
  withTables,
} from './catalog.js';
import type { Plan, Step } from './plan.js';

/** The plan of a DDL statement, while it is being put together. */
export class Change {
  readonly steps: Step[] = [];
  private readonly locked = new Set<string>();

  constructor(public catalog: Catalog) {}

  table(name: string): Table {
    return tableNamed(this.catalog, name);
  }

  family(name: string): Table[] {
    return familyOf(this.catalog, this.table(name));
  }

  /** Adds a new table, with storage if it is of a kind that has any. */
  create(table: Table): void {
    this.catalog = withTables(this.catalog, [table]);
    if (hasStorage(table)) this.steps.push({ kind: 'newStorage', table });
  }

  update(name: string, fields: Partial<Table>): void {
    this.catalog = withTables(this.catalog, [{ ...this.table(name), ...fields }]);
  }

  updateColumn(table: string, name: string, update: (column: Column) => Column): void {
    const columns = this.table(table).columns.map((old) =>
      old.name === name && !old.dropped ? update(old) : old,
    );
    this.update(table, { columns });
  }

  lock(tables: readonly Table[]): void {
    for (const { name } of tables) this.locked.add(name);
  }

  plan(): Plan {
    // A step was noted with its table as it then stood, and runs with the table as it ends up.
    const steps = this.steps.map((step) =>
      'table' in step && step.kind !== 'dropStorage'
        ? { ...step, table: this.table(step.table.name) }
        : step,
    );
    return {
      catalog: this.catalog,
      steps: [{ kind: 'lock', mode: 'exclusive', tables: [...this.locked] }, ...steps],
    };
  }
}
