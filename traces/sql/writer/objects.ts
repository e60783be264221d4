/** Indexes, views and triggers, and DROP of anything. */
import type { OperationOf } from '../../language/operation.js';
import type { TriggerTiming } from '../../language/routine.js';
import { nameToSql, namesToSql } from '../quote.js';
import { clauses } from './clauses.js';
import { targetToSql } from './load.js';
import { selectToSql } from './select.js';

export function createIndexToSql(index: OperationOf<'createIndex'>): string {
  const { unique, name, table, columns } = index;
  const on = `ON ${nameToSql(table)} (${namesToSql(columns)})`;
  return clauses('CREATE', unique && 'UNIQUE', 'INDEX', name && nameToSql(name), on);
}

export function createViewToSql(create: OperationOf<'createView'>): string {
  const target = targetToSql({ ...create, table: create.view });
  return `CREATE VIEW ${target} AS ${selectToSql(create.query)}`;
}

const TIMINGS: Readonly<Record<TriggerTiming, string>> = {
  before: 'BEFORE',
  insteadOf: 'INSTEAD OF',
  after: 'AFTER',
  afterStatement: 'AFTER',
};

export function createTriggerToSql(trigger: OperationOf<'createTrigger'>): string {
  const { name, timing, table, newTable } = trigger;
  return clauses(
    `CREATE TRIGGER ${nameToSql(name)} ${TIMINGS[timing]} INSERT ON ${nameToSql(table)}`,
    newTable && `REFERENCING NEW TABLE AS ${nameToSql(newTable)}`,
    `FOR EACH ${timing === 'afterStatement' ? 'STATEMENT' : 'ROW'}`,
    // PostgreSQL 10 does not know EXECUTE FUNCTION.
    `EXECUTE PROCEDURE ${nameToSql(trigger.function)}()`,
  );
}

export function dropTriggerToSql({ name, table, ifExists }: OperationOf<'dropTrigger'>): string {
  return clauses('DROP TRIGGER', ifExists && 'IF EXISTS', nameToSql(name), 'ON', nameToSql(table));
}

export function dropToSql({ object, names, ifExists, cascade }: OperationOf<'drop'>): string {
  return clauses(
    `DROP ${object === 'matview' ? 'MATERIALIZED VIEW' : object.toUpperCase()}`,
    ifExists && 'IF EXISTS',
    names.map((name) => nameToSql(name) + (object === 'function' ? '()' : '')).join(', '),
    cascade && 'CASCADE',
  );
}
