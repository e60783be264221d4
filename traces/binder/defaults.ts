import { type Scalar, constant } from '../expressions/scalar.js';
import type { Column } from './catalog.js';
import { coerce } from './coerce.js';
import { bindExpression } from './expression.js';
import { emptyScope } from './scope.js';

/** A column's default, not yet folded: one that fails does so when it is used, not when it is set. */
export function defaultOf(column: Column): Scalar {
  if (column.default === undefined) return constant(column.type, null);
  const term = bindExpression(column.default, emptyScope('featureNotSupported'));
  return coerce(term, column.type, 'assign');
}
