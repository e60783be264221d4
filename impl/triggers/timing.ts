import { type Table, type Trigger, perTable } from '../../traces/binder/catalog.js';
import type { TriggerTiming } from '../../traces/language/routine.js';

/** A table's triggers by when they fire. Each list is in firing order. */
export interface TableTriggers extends Readonly<Record<TriggerTiming, readonly Trigger[]>> {
  readonly hasTransitionTable: boolean;
}

export const triggersOf: (table: Table) => TableTriggers = perTable(({ triggers }) => {
  const timed = (timing: TriggerTiming): Trigger[] =>
    triggers.filter((trigger) => trigger.timing === timing);
  return {
    before: timed('before'),
    insteadOf: timed('insteadOf'),
    after: timed('after'),
    afterStatement: timed('afterStatement'),
    hasTransitionTable: triggers.some(({ newTable }) => newTable !== undefined),
  };
});
