import type {
  BoundDefinition,
  ColumnDefinition,
  Constraint,
} from '../../traces/language/definition.js';
import { INT4 } from '../../traces/values/type.js';
import { simplerExpressions, simplerUnlessKeyword } from './expression.js';
import { eachItem, inField, shorter, withoutField } from './lists.js';

export function* simplerColumns(column: ColumnDefinition): Generator<ColumnDefinition> {
  yield* withoutField(column, 'notNull', 'default');
  if (column.type.name !== INT4.name) yield { ...column, type: INT4 };
  yield* inField(column, 'default', simplerExpressions);
}

export function* simplerConstraints(constraint: Constraint): Generator<Constraint> {
  yield* withoutField(constraint, 'name');
  switch (constraint.kind) {
    case 'check':
      return yield* inField(constraint, 'condition', simplerExpressions);
    case 'primaryKey':
    case 'unique':
      if (constraint.kind === 'primaryKey') yield { ...constraint, kind: 'unique' };
      return yield* inField(constraint, 'columns', (columns) => shorter(columns, 1));
  }
}

export function* simplerBounds(bound: BoundDefinition): Generator<BoundDefinition> {
  switch (bound.kind) {
    case 'default':
      return;
    case 'range':
      // A default partition takes over the rows of its siblings, which can then go.
      yield { kind: 'default' };
      yield* inField(bound, 'from', (limits) => eachItem(limits, simplerUnlessKeyword));
      return yield* inField(bound, 'to', (limits) => eachItem(limits, simplerUnlessKeyword));
  }
}
