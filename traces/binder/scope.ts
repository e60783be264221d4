/** What names mean at the place where an expression stands. */
import { type Condition, SqlError, Unsupported } from '../errors.js';
import type { Aggregate } from './plan.js';
import type { Expression } from '../language/expression.js';
import type { Column } from './catalog.js';
import type { Term } from './coerce.js';

export type ColumnReference = Extract<Expression, { kind: 'column' }>;

export interface Scope {
  readonly column: (reference: ColumnReference) => Term;
  readonly leafName: () => Term;
  /** Absent where aggregates are not allowed. */
  readonly aggregate?: (name: Aggregate['name'], args: readonly Expression[]) => Term;
}

export const SYSTEM_COLUMNS = ['tableoid', 'ctid', 'xmin', 'xmax', 'cmin', 'cmax'];

/** A place without a row, where naming a column raises `condition`. */
export function emptyScope(condition: Condition): Scope {
  const refuse = (): never => {
    throw new SqlError(condition);
  };
  return { column: refuse, leafName: refuse };
}

/** The columns of one row, which may be qualified by `alias`. */
export function rowScope(alias: string, columns: readonly Column[]): Scope {
  return {
    column({ name, qualifier }) {
      if (qualifier !== undefined && qualifier !== alias) throw new SqlError('undefinedTable');
      const position = columns.findIndex((column) => column.name === name);
      if (position >= 0) return { kind: 'column', position, type: columns[position]!.type };
      if (SYSTEM_COLUMNS.includes(name)) throw new Unsupported(`the system column ${name}`);
      if (name === alias) throw new Unsupported('a whole-row reference');
      throw new SqlError('undefinedColumn');
    },
    leafName() {
      throw new Unsupported('tableoid outside a query of a table');
    },
  };
}

/** VALUES, the arguments of generate_series, and a SELECT without FROM. */
export const NO_ROW: Scope = { ...emptyScope('undefinedColumn'), column: rowScope('', []).column };
