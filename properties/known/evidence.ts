/** What the predicates of known bugs ask about a failure. */
import { Model } from '../../model/model.js';
import type { Catalog, Table } from '../../traces/binder/catalog.js';
import { newColumnsOf } from '../../traces/language/new-columns.js';
import { type Operation, type Statement, isStatement } from '../../traces/language/operation.js';
import type { Counterexample } from '../shrink/shrink.js';

/** The state that the diverging operation met. */
export function modelAt({ trace, finding }: Counterexample): Model {
  const model = new Model();
  for (const operation of trace.operations.slice(0, finding.index)) {
    if (isStatement(operation)) model.execute(operation);
    else if (operation.kind === 'crash') model.crash();
  }
  return model;
}

export function catalogAt(failure: Counterexample): Catalog {
  return modelAt(failure).catalog;
}

export function tableLoadedBy(failure: Counterexample): Table | undefined {
  const { operation } = failure.finding;
  return operation && 'table' in operation
    ? catalogAt(failure).tables.get(operation.table)
    : undefined;
}

export function messageOf({ finding: { observed } }: Counterexample): string {
  return observed.kind === 'exception' ? observed.message : '';
}

export function tableReadBy({ finding: { operation } }: Counterexample): string | undefined {
  const from = operation?.kind === 'select' ? operation.query.from : undefined;
  return from?.kind === 'table' ? from.name : undefined;
}

export function definesGenerated(operation: Operation | Statement | undefined): boolean {
  return operation !== undefined && newColumnsOf(operation).some(({ generated }) => generated);
}

export function dropsColumn(operation: Operation): boolean {
  return (
    operation.kind === 'alterTable' && operation.actions.some(({ kind }) => kind === 'dropColumn')
  );
}

/** Whether a partition may have come to store its columns otherwise than its parent. */
export function hasOtherLayout({ trace }: Counterexample): boolean {
  return trace.operations.some((each) => each.kind === 'attachPartition' || dropsColumn(each));
}
