/** What any expression in a statement can name: row counts, and in a trigger NEW and TG_WHEN. */
import { SqlError, Unsupported } from '../errors.js';
import { fold } from '../expressions/fold.js';
import { type RowCount, constant } from '../expressions/scalar.js';
import type { TriggerTiming } from '../language/routine.js';
import { BOOL, INT8, TEXT } from '../values/type.js';
import { type Table, liveColumns, positionOf } from './catalog.js';
import { type Term, coerce } from './coerce.js';
import { bindFrom } from './from.js';
import type { Query } from './plan.js';
import { type ColumnReference, type Context, NO_ROW, type Scope } from './scope.js';

export function statementScope(context: Context): Scope {
  return {
    ...NO_ROW,
    column: (reference) => variable(context, reference) ?? NO_ROW.column(reference),
    rowCount: (table) => countOf(context, table),
    userCall: (name) => callOf(context, name),
  };
}

const TG_WHEN: Record<TriggerTiming, string> = {
  before: 'BEFORE',
  insteadOf: 'INSTEAD OF',
  after: 'AFTER',
  afterStatement: 'AFTER',
};

function variable(context: Context, { name, qualifier }: ColumnReference): Term | undefined {
  if (context.firing === undefined) return undefined;
  if (qualifier === 'new') {
    const table = newRowTable(context);
    const position = positionOf(table, name);
    return { kind: 'new', position, type: table.columns[position]!.type };
  }
  if (qualifier === undefined && name === 'tg_when')
    return constant(TEXT, TG_WHEN[context.firing.trigger.timing]);
  if (/^(old|new|found|tg_\w+)$/.test(qualifier ?? name))
    throw new Unsupported(`the variable ${qualifier ?? name}`);
  return undefined;
}

export function newRowTable({ firing }: Context): Table {
  if (firing === undefined) throw new SqlError('undefinedTable');
  if (firing.trigger.timing === 'afterStatement')
    throw new Unsupported('NEW in a statement trigger');
  return firing.table;
}

/** What `NEW.*` stands for. */
export function newRowColumns(context: Context): ColumnReference[] {
  return liveColumns(newRowTable(context)).map(({ name }) => ({
    kind: 'column',
    name,
    qualifier: 'new',
  }));
}

function countQuery(from: Query['from']): Query {
  const aggregates = [{ name: 'count', argument: constant(BOOL, true) }] as const;
  return { from, aggregates, outputs: [{ kind: 'column', position: 0, type: INT8 }], orderBy: [] };
}

function countOf(context: Context, name: string): RowCount {
  const { source, filter, unpopulated } = bindFrom(context, { kind: 'table', name }, NO_ROW);
  return {
    kind: 'rowCount',
    type: INT8,
    query: { ...countQuery(source), ...(filter && { where: fold(filter) }) },
    volatile: false,
    ...(unpopulated && { broken: 'notInPrerequisiteState' }),
  };
}

function callOf({ catalog, reads }: Context, name: string): Term {
  const body = catalog.functions.get(name)?.body;
  // An unknown name may be one of PostgreSQL's own functions, so it is no sure error.
  if (body?.kind !== 'count') throw new Unsupported(`the function ${name}()`);
  if (body.plpgsql && !catalog.tables.has(body.table)) {
    throw new Unsupported('using a PL/pgSQL function that counts a missing table');
  }
  // Nothing stops the function's table from being dropped. The planner then fails to inline it.
  const count: RowCount = catalog.tables.has(body.table)
    ? countOf({ catalog, ...(reads && { reads }) }, body.table)
    : {
        kind: 'rowCount',
        type: INT8,
        query: countQuery({ kind: 'nothing' }),
        volatile: true,
        broken: 'undefinedTable',
      };
  if (count.broken === 'notInPrerequisiteState') {
    throw new Unsupported('a function that counts an unpopulated materialized view');
  }
  return coerce({ ...count, volatile: true }, { name: body.returns }, 'cast');
}
