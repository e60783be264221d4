/** A column can go only if it leaves its table and every load into that table at once. */
import type { Operation, OperationOf } from '../../traces/language/operation.js';
import { type Load, isLoad } from '../runner/load.js';
import { withoutCopyField } from './copy.js';
import { familyOf } from './partitions.js';

export function* withFewerColumns(operations: readonly Operation[]): Generator<Operation[]> {
  for (const create of operations) {
    if (create.kind !== 'createTable' || create.columns.length === 1) continue;
    const family = familyOf(operations, create.table);
    for (const [position, { name }] of create.columns.entries()) {
      yield operations.map((operation) => {
        if (operation === create) return withoutColumn(create, name, position);
        if (!isLoad(operation) || !family.has(operation.table)) return operation;
        const listed = operation.columns?.indexOf(name) ?? position;
        return listed < 0 ? operation : withoutLoadColumn(operation, listed);
      });
    }
  }
}

function withoutColumn(
  create: OperationOf<'createTable'>,
  name: string,
  position: number,
): Operation {
  return {
    ...create,
    columns: create.columns.toSpliced(position, 1),
    constraints: create.constraints.filter((constraint) => {
      return constraint.kind === 'check' || !constraint.columns.includes(name);
    }),
  };
}

/** Takes the value at this position out of every row, and its name out of the column list. */
export function withoutLoadColumn(original: Load, position: number): Load {
  const cut = <T>(items: readonly T[]): readonly T[] =>
    items.length > 1 ? items.toSpliced(position, 1) : items;
  const load = original.columns ? { ...original, columns: cut(original.columns) } : original;
  switch (load.kind) {
    case 'insertValues':
      return { ...load, rows: load.rows.map(cut) };
    case 'copy':
      return original.columns?.length === 1 ? load : withoutCopyField(load, position);
    case 'insertSelect':
    case 'createTableAs':
      return { ...load, query: { ...load.query, items: cut(load.query.items) } };
  }
}
