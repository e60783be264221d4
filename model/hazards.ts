/**
 * Some SQL has no one right answer: it hangs on the plan or on physical order. The model still
 * gives an answer, and names the hazard so that nobody is held to it.
 */
import type { Query } from '../traces/binder/plan.js';
import { SqlError } from '../traces/errors.js';
import { evaluate } from '../traces/expressions/compile.js';
import { type Scalar, partsOf } from '../traces/expressions/scalar.js';
import type { Row } from '../traces/values/value.js';
import type { Database } from './database.js';
import { scan } from './query.js';

export const HAZARDS = {
  scanOrder: 'the order of a table scan decides which error comes first',
  plan: 'the plan decides whether an error is raised',
} as const;

export function mixed(errors: readonly SqlError[]): boolean {
  return errors.some(({ sqlstate }) => sqlstate !== errors[0]!.sqlstate);
}

function errorsOf(scalars: readonly Scalar[], row: Row): SqlError[] {
  return scalars.flatMap((scalar) => {
    try {
      evaluate(scalar, row);
      return [];
    } catch (error) {
      return [SqlError.from(error)];
    }
  });
}

/** A planner reorders AND and OR, prunes partitions and reads min and max from an index. */
export function queryHazard(db: Database, query: Query): string | undefined {
  const { from, where } = query;
  const filters = where === undefined ? [] : [where];
  const operands = filters.flatMap(partsOf).flatMap((part) => {
    return part.kind === 'and' || part.kind === 'or' ? part.args : [];
  });
  const maySkipRows =
    from.kind === 'table' && (from.table.indexes.length > 0 || from.table.partitionBy);
  const collected = query.aggregates.map(({ argument }) => argument);
  if (collected.length === 0)
    collected.push(...query.outputs, ...query.orderBy.map(({ key }) => key));
  if (from.kind !== 'table' && operands.length === 0) return undefined;

  const errors: SqlError[] = [];
  for (const row of scan(db, from)) {
    if (errorsOf(operands, row).length > 0) return HAZARDS.plan;
    const inFilter = errorsOf(filters, row);
    if (inFilter.length > 0 && maySkipRows) return HAZARDS.plan;
    errors.push(...inFilter);
    if (inFilter.length > 0 || filters.some((filter) => evaluate(filter, row) !== true)) continue;
    errors.push(...errorsOf(collected, row));
  }
  return from.kind === 'table' && mixed(errors) ? HAZARDS.scanOrder : undefined;
}
