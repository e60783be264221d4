/** CHECK constraints. The catalog keeps them as written, so they bind by name to any layout. */
import { SqlError } from '../errors.js';
import { fold } from '../expressions/fold.js';
import { type Scalar, positionsRead } from '../expressions/scalar.js';
import type { Expression } from '../language/expression.js';
import { compareDatums } from '../values/value.js';
import { type Catalog, type Table, perTable } from './catalog.js';
import { toCondition } from './coerce.js';
import { bindExpression } from './expression.js';
import { chooseName } from './names.js';
import { rowScope } from './scope.js';

function bindCheck(table: Table, condition: Expression): Scalar {
  // A qualifier was checked when the constraint was made, maybe on this table's parent.
  const scope = rowScope(table.name, table.columns);
  const column: typeof scope.column = ({ kind, name }) => scope.column({ kind, name });
  return toCondition(bindExpression(condition, { ...scope, column }));
}

/**
 * A table's checks, in the order in which they run. PostgreSQL folds them when the first row has
 * passed NOT NULL, so a failing constant raises its error here.
 */
export const checksOf: (table: Table) => readonly Scalar[] = perTable((table) =>
  table.checks.map(({ condition }) => fold(bindCheck(table, condition))),
);

export function isConstraintName(catalog: Catalog, name: string): boolean {
  return [...catalog.tables.values()].some(({ checks, indexes }) =>
    [...checks, ...indexes].some((constraint) => constraint.name === name),
  );
}

export function withCheck(
  catalog: Catalog,
  table: Table,
  condition: Expression,
  given: string | undefined,
): Table {
  const bound = toCondition(bindExpression(condition, rowScope(table.name, table.columns)));
  const columns = positionsRead([bound]).map((position) => table.columns[position]!.name);
  const isOwn = (name: string): boolean => table.checks.some((check) => check.name === name);
  if (given !== undefined && isOwn(given)) throw new SqlError('duplicateObject');
  const taken = (name: string): boolean => isOwn(name) || isConstraintName(catalog, name);
  const name = given ?? chooseName(table.name, columns.length === 1 ? columns : [], 'check', taken);
  const checks = [...table.checks, { name, condition }];
  return { ...table, checks: checks.sort((a, b) => compareDatums(a.name, b.name)) };
}
