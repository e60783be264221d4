/** What names mean at the place where an expression stands. */
import { type Condition, SqlError, Unsupported } from '../errors.js';
import type { Expression } from '../language/expression.js';
import type { Catalog, Column, Table, Trigger } from './catalog.js';
import type { Term } from './coerce.js';
import type { Aggregate } from './plan.js';

/** Where a statement runs. */
export interface Context {
  readonly catalog: Catalog;
  /** For a statement in a trigger's body. */
  readonly firing?: { readonly table: Table; readonly trigger: Trigger };
  /** Collects the name of each relation that the statement reads. */
  readonly reads?: Set<string>;
}

export type ColumnReference = Extract<Expression, { kind: 'column' }>;

export interface Scope {
  readonly column: (reference: ColumnReference) => Term;
  readonly leafName: () => Term;
  readonly rowCount: (table: string) => Term;
  readonly userCall: (name: string) => Term;
  /** Absent where aggregates are not allowed. */
  readonly aggregate?: (name: Aggregate['name'], args: readonly Expression[]) => Term;
}

export const SYSTEM_COLUMNS = ['tableoid', 'ctid', 'xmin', 'xmax', 'cmin', 'cmax'];

export function refusing(condition: Condition): () => never {
  return () => {
    throw new SqlError(condition);
  };
}

/** A place where only constants may stand. */
export const CONSTANTS: Scope = {
  column: refusing('featureNotSupported'),
  leafName: refusing('featureNotSupported'),
  rowCount: refusing('featureNotSupported'),
  userCall: (name) => {
    throw new Unsupported(`calling ${name}() here`);
  },
};

/** A place without a row, from which the database is out of reach. */
export const NO_ROW: Scope = {
  ...CONSTANTS,
  column: ({ qualifier }) => refusing(qualifier ? 'undefinedTable' : 'undefinedColumn')(),
  leafName: refusing('undefinedColumn'),
};

/** Adds the columns of one row, which may be qualified by `alias`. */
export function rowScope(
  outer: Scope,
  alias: string,
  columns: readonly Column[],
  termAt = (position: number): Term => ({
    kind: 'column',
    position,
    type: columns[position]!.type,
  }),
): Scope {
  return {
    ...outer,
    column(reference) {
      const { name, qualifier } = reference;
      if (qualifier !== undefined && qualifier !== alias) return outer.column(reference);
      const position = columns.findIndex((column) => column.name === name && !column.dropped);
      if (position >= 0) return termAt(position);
      if (SYSTEM_COLUMNS.includes(name)) throw new Unsupported(`the system column ${name}`);
      if (name === alias) throw new Unsupported('a whole-row reference');
      return outer.column({ kind: 'column', name });
    },
    leafName() {
      throw new Unsupported('tableoid outside a query of a table');
    },
  };
}
