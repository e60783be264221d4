/** When triggers fire, and what their bodies do. */
import type { Table, Trigger } from '../traces/binder/catalog.js';
import { type Action, actionsOf } from '../traces/binder/routine.js';
import { SqlError } from '../traces/errors.js';
import { evaluate } from '../traces/expressions/compile.js';
import type { TriggerTiming } from '../traces/language/routine.js';
import type { Row } from '../traces/values/value.js';
import { errorsOf, mixed } from './errors.js';
import type { Execution } from './execution.js';
import { type Entry, orderLogOf } from './freedoms/after-row-order.js';
import { HAZARDS } from './hazards.js';
import { runLoad } from './load.js';
import { inLayoutOf, isInBounds } from './routing.js';

export const SKIPPED = Symbol('skipped');

function triggersOf(table: Table, ...timings: TriggerTiming[]): Trigger[] {
  return table.triggers.filter(({ timing }) => timings.includes(timing));
}

/** Each trigger gets the row that the one before it returned. */
export function fireBeforeTriggers(run: Execution, leaf: Table, input: Row): Row | typeof SKIPPED {
  let row = input;
  for (const trigger of triggersOf(leaf, 'before', 'insteadOf')) {
    const returned = fire(run, leaf, trigger, row, []);
    if (returned === SKIPPED) return SKIPPED;
    // A leaf's own trigger that moves the row is caught later, by the ordinary check of the bounds.
    if (trigger.inherited && returned !== row && !isInBounds(run.db.catalog, leaf, returned)) {
      throw new SqlError('featureNotSupported');
    }
    row = returned;
  }
  return row;
}

/** Once every row is in: each row's triggers in input order, and then the named table's own. */
export function fireAfterTriggers(
  run: Execution,
  target: Table,
  inputIsOrdered: boolean,
  batchable: boolean,
): void {
  const { notes } = run;
  const firing = run.inserted.filter(({ leaf }) => triggersOf(leaf, 'after').length > 0);
  const start = notes.mark();
  const entries: Entry[] = [];
  const errors = errorsOf(firing, ({ leaf, row }) => {
    const { writes } = notes.mark();
    for (const trigger of triggersOf(leaf, 'after')) fire(run, leaf, trigger, row, []);
    for (const write of notes.writes.slice(writes)) entries.push({ ...write, firedOn: leaf.name });
  });

  const interleaves = batchable && firing.some(({ leaf }) => leaf !== firing[0]!.leaf);
  if ((interleaves || !inputIsOrdered) && (mixed(errors) || notes.orderMatteredSince(start))) {
    const mayBeLog =
      inputIsOrdered &&
      errors.length === 0 &&
      run.firing.depth === 0 &&
      !notes.countedOwnWritesSince(start);
    notes.orderLog = mayBeLog ? orderLogOf(entries, notes.drawsSince(start)) : undefined;
    if (notes.orderLog === undefined) notes.suspect(HAZARDS.afterOrder);
  }
  if (errors[0] !== undefined) throw errors[0];

  for (const trigger of triggersOf(target, 'afterStatement')) {
    const { writes } = notes.mark();
    fire(
      run,
      target,
      trigger,
      [],
      run.inserted.map(({ leaf, row }) => inLayoutOf(target, leaf, row)),
    );
    if (notes.writes.slice(writes).some(({ table }) => table === notes.orderLog?.table))
      notes.suspect(HAZARDS.afterOrder);
  }
}

/** Returns `input` itself if the body assigned nothing. */
function fire(
  run: Execution,
  table: Table,
  trigger: Trigger,
  input: Row,
  transition: readonly Row[],
): Row | typeof SKIPPED {
  let row = input;
  const perform = (actions: readonly Action[]): 'new' | 'null' | undefined => {
    for (const action of actions) {
      const inner = run.inner(row, transition);
      switch (action.kind) {
        case 'insert': {
          const { errors } = runLoad(inner, action.load());
          // To the outer load this is an error of the current row, whenever the inner one found it.
          if (errors[0] !== undefined) throw new SqlError(errors[0].condition);
          break;
        }
        case 'assign':
          row = row.with(
            action.assignment().position,
            evaluate(action.assignment().value, [], inner),
          );
          break;
        case 'if': {
          const returned = perform(
            evaluate(action.condition(), [], inner) === true ? action.ifTrue : action.ifFalse,
          );
          if (returned !== undefined) return returned;
          break;
        }
        case 'raise':
          for (const argument of action.args()) evaluate(argument, [], inner);
          if (action.fatal) throw new SqlError('raisedException');
          break;
        case 'return':
          return action.value;
      }
    }
    return undefined;
  };
  const returned = perform(actionsOf(run.db.catalog, table, trigger));
  if (returned === undefined) throw new SqlError('triggerWithoutReturn');
  return returned === 'new' ? row : SKIPPED;
}
