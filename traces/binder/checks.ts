/** CHECK constraints. The catalog keeps them as written, so they bind by name to any layout. */
import { isDeepStrictEqual } from 'node:util';
import { SqlError } from '../errors.js';
import { fold } from '../expressions/fold.js';
import { type Scalar, positionsRead } from '../expressions/scalar.js';
import type { Expression } from '../language/expression.js';
import { type Check, type Table, perTable } from './catalog.js';
import type { Change } from './change.js';
import { toCondition } from './coerce.js';
import { checkCollatedAlike } from './collation.js';
import { bindExpression } from './expression.js';
import { byName, chooseName, isConstraintName } from './names.js';
import { NO_ROW, rowScope } from './scope.js';

function bindCheck(table: Table, condition: Expression): Scalar {
  // A qualifier was checked when the constraint was made, maybe on this table's parent.
  const scope = rowScope(NO_ROW, table.name, table.columns);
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

export function hasCheck(table: Table, { name, condition }: Check): boolean {
  const own = table.checks.find((check) => check.name === name);
  if (own) checkCollatedAlike(own.condition, condition);
  return (
    own !== undefined &&
    isDeepStrictEqual(bindCheck(table, own.condition), bindCheck(table, condition))
  );
}

/** Adds the check to the table and its partitions, and returns it bound to the table. */
export function addCheck(
  change: Change,
  tableName: string,
  condition: Expression,
  given: string | undefined,
): Scalar {
  const table = change.table(tableName);
  const bound = toCondition(bindExpression(condition, rowScope(NO_ROW, table.name, table.columns)));
  const columns = positionsRead([bound]).map((position) => table.columns[position]!.name);
  const taken = (name: string): boolean => isConstraintName(change.catalog, name);
  const name = given ?? chooseName(table.name, columns.length === 1 ? columns : [], 'check', taken);
  change.lock(change.family(table.name));
  for (const member of change.family(table.name)) {
    // A partition's own identical check merges with the one that it inherits.
    if (member !== table && hasCheck(member, { name, condition })) continue;
    const constraints = [...member.checks, ...member.indexes.filter((index) => index.constraint)];
    if (constraints.some((other) => other.name === name)) throw new SqlError('duplicateObject');
    change.update(member.name, { checks: [...member.checks, { name, condition }].sort(byName) });
  }
  return bound;
}
