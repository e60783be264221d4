/** Goes through a trace on the model, and tells what each load stored. */
import { type Event, eventsOf } from '../../../model/rules/events.js';
import type { Table } from '../../../traces/binder/catalog.js';
import type { Load } from '../../../traces/binder/plan.js';
import {
  type Operation,
  type TraceStatement,
  isStatement,
} from '../../../traces/language/operation.js';
import type { Outcome } from '../../../traces/language/outcome.js';
import type { Row } from '../../../traces/values/value.js';
import type { ModelledStatement, RememberingModel } from '../../core/remembering-model.js';

export interface StoredRow {
  readonly leaf: Table;
  readonly row: Row;
}

export interface SeenLoad {
  readonly statement: TraceStatement;
  readonly outcome: Outcome;
  readonly load: Load;
  /** In order, and without those of its triggers. If it failed, those that it got to. */
  readonly rows: readonly StoredRow[];
}

export interface SeenStatement extends ModelledStatement {
  readonly statement: TraceStatement;
  readonly seen?: SeenLoad | undefined;
}

export function* statementsOf(
  operations: readonly Operation[],
  model: RememberingModel,
): Generator<SeenStatement> {
  for (const statement of operations) {
    if (statement.kind === 'crash') model.crash();
    if (!isStatement(statement)) continue;
    const modelled = model.follow(statement);
    const { outcome, events } = modelled;
    const [span] = eventsOf(events, 'load');
    const seen = span && { statement, outcome, load: span.load, rows: ownRows(span.events) };
    yield { ...modelled, statement, seen };
  }
}

function ownRows(events: readonly Event[]): StoredRow[] {
  const stored = events.flatMap((event) =>
    event.kind === 'unordered' ? ownRows(event.events) : event.kind === 'stored' ? event : [],
  );
  // A foreign table's row comes after that of its backing table.
  return stored.filter(({ leaf }, at) => stored[at + 1]?.leaf.foreign?.table !== leaf.name);
}

export function rowsByLeaf(rows: readonly StoredRow[]): { leaf: Table; rows: Row[] }[] {
  const groups = new Map<string, { leaf: Table; rows: Row[] }>();
  for (const { leaf, row } of rows) {
    if (!groups.has(leaf.name)) groups.set(leaf.name, { leaf, rows: [] });
    groups.get(leaf.name)!.rows.push(row);
  }
  return [...groups.values()];
}
