import type { Script } from './workload.js';

export interface Run {
  readonly seconds: number;
  /** What the script's checks gave, in their order. */
  readonly answers: readonly string[];
  readonly walBytes: number;
  /** A server counts them only when asked. */
  readonly walRecords?: number;
  readonly walByType?: readonly RecordType[];
  readonly peakMemoryBytes?: number;
}

export interface RecordType {
  readonly type: string;
  readonly count: number;
  readonly bytes: number;
}

/** One way to run one workload. It is already set up. */
export interface Contender {
  readonly name: string;
  readonly isServer: boolean;
  run(countsRecords: boolean): Promise<Run>;
  close(): Promise<void>;
}

export type Runnable = Omit<Script, 'setUp'>;
