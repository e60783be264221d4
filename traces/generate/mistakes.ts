/** Statements that should be refused: the binder's errors are checked against real servers too. */
import type { Table } from '../binder/catalog.js';
import type { Statement } from '../language/operation.js';
import type { Draft } from './draft.js';
import { NO_COLUMNS, randomExpression } from './expressions.js';
import { copy, frozenCopy, insertSelect, insertValues } from './loads.js';
import { queryAlone } from './queries.js';
import { binary, cast, column } from './syntax.js';
import { randomType } from './values.js';

export function addMistake(draft: Draft): void {
  const table = draft.table();
  if (table !== undefined) draft.add(mistake(draft, table));
}

function mistake(draft: Draft, table: Table): Statement {
  const { dice } = draft;
  const other = draft.table()!;
  const load = (): Statement => dice.pick([copy, insertValues, insertSelect])(draft, table, false);
  const changed = (change: object): Statement => ({ ...load(), ...change });
  const { name } = dice.pick(table.columns);
  const anyType = randomExpression(draft, randomType(draft), NO_COLUMNS, 0);
  const illTyped = dice.chance(0.5)
    ? binary(column(name), dice.pick(['+', '||', '=', 'and']), anyType)
    : cast(cast(anyType, randomType(draft)), randomType(draft));
  const from = { kind: 'table', name: table.name } as const;
  return dice.oneOf<Statement>(
    [1, () => changed({ table: 'missing' })],
    [2, () => changed({ table: other.name })],
    [1, () => changed({ columns: [name, dice.pick([name, 'missing'])] })],
    [draft.weight('freeze', 2), () => frozenCopy(draft, table, false)],
    [
      draft.weight('ctas', 1),
      () => ({ kind: 'createTableAs', table: table.name, query: queryAlone(draft) }),
    ],
    [draft.weight('truncate', 0.5), () => ({ kind: 'truncate', tables: [table.name, 'missing'] })],
    [
      2,
      () => ({ kind: 'select', query: { items: [{ kind: 'expression', value: illTyped }], from } }),
    ],
    [draft.weight('transactions', 1), () => ({ kind: dice.pick(['begin', 'commit', 'rollback']) })],
  );
}
