import type { Settings } from '../../traces/language/settings.js';
import type { Column } from './data.js';

export interface Workload {
  readonly name: string;
  readonly title: string;
  /** What the patch that brought the technique to PostgreSQL reported against row-at-a-time code. */
  readonly published?: string;
  /** At scale 1. */
  readonly rows: number;
  readonly columns: readonly Column[];
  readonly format?: 'csv';
  /** Takes the rest of a COPY statement that reads the workload's data. */
  readonly script: (fromFile: string) => Script;
  /** Runs of the engine besides the three strategies. */
  readonly variants?: readonly Variant[];
  readonly goals: readonly Goal[];
}

/** SQL that the engine and PostgreSQL both run. Only `load` is timed. */
export interface Script {
  /** Once, before all runs. */
  readonly setUp: readonly string[];
  readonly before: string;
  readonly load: string;
  /** Queries whose answers must be the same after every run. The first starts with the row count. */
  readonly checks: readonly string[];
  readonly after: string;
}

export interface Variant {
  readonly name: string;
  readonly settings: Settings;
  /** In place of the workload's, apart from its set-up. */
  readonly script?: Workload['script'];
}

/** The contender is at least so many times as fast as the rival. */
export interface Goal {
  readonly contender: string;
  /** `POSTGRES` is the fastest of the servers. */
  readonly rival: string;
  readonly speedUp: number;
}

export const POSTGRES = 'PostgreSQL';
