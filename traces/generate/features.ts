/**
 * Each trace draws its own subset of these. A trace with few features does more with each, so rare
 * combinations come up far more often than if every trace had them all.
 */
export const FEATURES = [
  'copy',
  'insertValues',
  'insertSelect',
  'ctas',
  'freeze',
  'truncate',
  'transactions',
  'checkpoint',
  'range',
  'defaultPartition',
  'notNull',
  'check',
  'unique',
  'defaults',
  'reads',
  'wideRows',
  'awkwardText',
  'awkwardNames',
  'copyOptions',
  'badRows',
  'badStatements',
] as const;
export type Feature = (typeof FEATURES)[number];

export interface Profile {
  /** Whether to aim at the engine's limits, made tiny, or at the fixed ones of PostgreSQL. */
  readonly limits: 'shrunken' | 'postgres';
}
