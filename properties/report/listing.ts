/** A failure's steps as SQL, with the one that diverges marked. The terminal and the page both show it. */
import { operationToSql, statementToSql } from '../../traces/sql/write.js';
import type { Counterexample } from '../shrink/shrink.js';

export interface ListedStep {
  /** In the trace, from 1. A check that bulkcheck makes by itself has none. */
  readonly number?: number;
  readonly sql: string;
  readonly diverges: boolean;
}

/** It ends where checking did. */
export function listingOf({ trace, finding }: Counterexample): ListedStep[] {
  const { property, operation, index } = finding;
  const isOwnCheck = property !== 'outcome' && operation?.kind !== 'crash';
  const steps = trace.operations.slice(0, index + 1).map((each, at) => ({
    number: at + 1,
    sql: operationToSql(each),
    diverges: at === index && !isOwnCheck,
  }));
  if (!isOwnCheck) return steps;
  const isRead = operation !== undefined && operation.kind !== 'timing';
  const sql = isRead
    ? `${statementToSql(operation)}; -- bulkcheck's own check`
    : "-- bulkcheck's check of the storage";
  return [...steps, { sql, diverges: true }];
}

export function settingsOf({ trace }: Counterexample): string[] {
  return Object.entries(trace.settings).map(([name, value]) => `-- @set ${name}=${value}`);
}
