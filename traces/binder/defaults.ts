/** Values that a load does not supply: defaults and generated columns. */
import { SqlError } from '../errors.js';
import { dependsOnDateStyle, fold } from '../expressions/fold.js';
import { type Scalar, constant, partsOf, positionsRead } from '../expressions/scalar.js';
import { type Expression, isCollated, subexpressions } from '../language/expression.js';
import type { SqlType } from '../values/type.js';
import { type Catalog, type Column, type Table, perTable } from './catalog.js';
import { coerce } from './coerce.js';
import { inDomain } from './domains.js';
import { bindExpression } from './expression.js';
import { callsOf } from './formulas.js';
import type { ColumnValue } from './plan.js';
import { constantsOnly, noRow, refusing, rowScope } from './scope.js';

/** A DEFAULT expression, not yet folded: one that fails does so when it is used, not when it is set. */
export function bindDefault(catalog: Catalog, value: Expression, type: SqlType): Scalar {
  const scope = { ...constantsOnly(catalog), ...callsOf(catalog) };
  return coerce(bindExpression(value, scope), type, 'assign');
}

/** What DDL checks, and what ADD COLUMN gives the rows that exist. A load asks its `LoadRules`. */
export function defaultOf(catalog: Catalog, column: Column): Scalar {
  const { type, sequence, default: value = column.domain?.default } = column;
  if (sequence !== undefined) return { kind: 'nextval', type, sequence };
  return inDomain(
    catalog,
    column,
    value ? bindDefault(catalog, value, type) : constant(type, null),
  );
}

/** A server keeps no default that is just the NULL of the column's type. With a COLLATE, it is more. */
export function hasDefault(catalog: Catalog, column: Column): boolean {
  // On a domain's column it keeps even a NULL, which hides the domain's own.
  if (column.domain && column.default) return true;
  if (column.domain)
    return hasDefault(catalog, { ...column, domain: undefined, default: column.domain.default });
  const value = defaultOf(catalog, column);
  const isNull = value.kind === 'constant' && value.value === null;
  return (
    !isNull || (column.default !== undefined && subexpressions(column.default).some(isCollated))
  );
}

/** The expression of a generated column, over the table's own layout. */
export function generationOf(table: Table, column: Column): Scalar {
  const outer = { ...noRow(table), userCall: refusing('invalidObjectDefinition') };
  const term = bindExpression(column.generated!, rowScope(outer, table.name, table.columns));
  if (term.kind !== 'unknown' && term.kind !== 'foreign') {
    const readsGenerated = positionsRead([term]).some((at) => table.columns[at]!.generated);
    if (readsGenerated || partsOf(fold(term)).some(dependsOnDateStyle)) {
      throw new SqlError('invalidObjectDefinition');
    }
  }
  return inDomain(table, column, coerce(term, column.type, 'assign'));
}

/** The stored ones. PostgreSQL folds these when it first needs them, so a failing constant raises its error here. */
export const generatedOf: (table: Table) => readonly ColumnValue[] = perTable((table) =>
  table.columns.flatMap((column, position) =>
    column.generated && !column.virtual
      ? [{ position, value: fold(generationOf(table, column)) }]
      : [],
  ),
);
