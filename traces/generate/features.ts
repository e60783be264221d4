/**
 * Each trace draws its own subset of these. A trace with few features does more with each, so rare
 * combinations come up far more often than if every trace had them all.
 */
// prettier-ignore
export const FEATURES = [
  'copy', 'insertValues', 'insertSelect', 'ctas', 'matviews', 'freeze', 'csv', 'copyOptions', 'copyWhere',
  'range', 'list', 'hash', 'defaultPartition', 'nestedPartitions', 'attach',
  'notNull', 'check', 'unique', 'indexes', 'defaults', 'serial', 'generated', 'counts',
  'allTypes', 'wideRows', 'toast', 'storage', 'fillfactor', 'unlogged', 'columnHistory', 'drop',
  'beforeTriggers', 'afterTriggers', 'statementTriggers', 'views',
  'transactions', 'savepoints', 'readers', 'truncate', 'delete', 'vacuum', 'checkpoint', 'reads',
  'awkwardText', 'awkwardNames', 'badRows', 'badStatements',
] as const;
export type Feature = (typeof FEATURES)[number];

export interface Profile {
  /** Whether to aim at the engine's limits, made tiny, or at the fixed ones of PostgreSQL. */
  readonly limits: 'shrunken' | 'postgres';
  /** A server's major version. What that release does otherwise than 15 is left out. */
  readonly release?: number;
  /** Whether the target can crash in the course of a statement or of a recovery. */
  readonly faultSchedules?: boolean;
  readonly without?: readonly Feature[];
}
