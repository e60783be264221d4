/** Moves that make tables. */
import type { ColumnDefinition, Constraint } from '../language/definition.js';
import type { Expression } from '../language/expression.js';
import type { OperationOf } from '../language/operation.js';
import { TEXT, isInteger } from '../values/type.js';
import { times } from './dice.js';
import type { Draft } from './draft.js';
import { NO_COLUMNS, randomCondition, randomExpression } from './expressions.js';
import { addPartitions } from './partitions.js';
import { binary, call, cast, column, int, literal } from './syntax.js';
import { randomDatum, randomType } from './values.js';

export function createTable(draft: Draft): void {
  const table = draft.freshName('t');
  draft.addLikelyToSucceed(() => randomTable(draft, table));
  const created = draft.catalog.tables.get(table);
  if (created?.partitionBy !== undefined) addPartitions(draft, created);
}

function randomTable(draft: Draft, table: string): OperationOf<'createTable'> {
  const { dice } = draft;
  // The null bitmap gains a byte, and the header eight, at the ninth column.
  const width = dice.chance(0.06) ? dice.near(9) : dice.int(1, 4);
  const columns = times(width, (at) => randomColumn(draft, String.fromCharCode(97 + at)));
  const names = columns.map(({ name }) => name);
  const key = draft.maybe('range', 0.6) ? dice.some(names, dice.chance(0.8) ? 1 : 2) : [];

  const constraints: Constraint[] = [];
  while (draft.maybe('check', 0.3)) {
    constraints.push({ kind: 'check', condition: randomCheck(draft, columns) });
  }
  for (const kind of ['primaryKey', 'unique'] as const) {
    if (!draft.maybe('unique', 0.3)) continue;
    constraints.push({
      kind,
      columns: dice.shuffled([...new Set([...key, ...dice.some(names, 2)])]),
    });
  }
  return {
    kind: 'createTable',
    table,
    columns,
    constraints,
    ...(key.length > 0 && { partitionBy: { strategy: 'range', columns: key } }),
  };
}

function randomColumn(draft: Draft, plainName: string): ColumnDefinition {
  const type = randomType(draft);
  return {
    name: draft.maybe('awkwardNames', 0.2) ? draft.freshName(plainName) : plainName,
    type,
    ...(draft.maybe('notNull', 0.3) && { notNull: true }),
    ...(draft.maybe('defaults', 0.4) && { default: randomExpression(draft, type, NO_COLUMNS) }),
  };
}

/** Mostly a check that few rows fail, so that large loads can still succeed. */
function randomCheck(draft: Draft, columns: readonly ColumnDefinition[]): Expression {
  const { dice } = draft;
  if (dice.chance(0.4)) return randomCondition(draft, { columns, fallible: true });
  const { name, type } = dice.pick(columns);
  if (isInteger(type.name) && dice.chance(0.5))
    return binary(column(name), '>', int(dice.int(-6, 0)));
  if (type.name !== 'bool')
    return binary(column(name), '<>', literal(type, randomDatum(draft, type)));
  return binary(call('length', cast(column(name), TEXT)), '<', int(dice.int(5, 6)));
}
