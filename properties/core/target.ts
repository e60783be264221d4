import { DamageError, DiskError } from '../../impl/disk/disk.js';
import type { Freedom } from '../../model/judging/verdict.js';
import { Model } from '../../model/model.js';
import { InputError } from '../../traces/errors.js';
import { oneOf } from '../../traces/language/codec.js';
import type { OperationOf, Statement } from '../../traces/language/operation.js';
import type { Outcome } from '../../traces/language/outcome.js';
import type { Settings } from '../../traces/language/settings.js';
import type { Progress, StorageFault, Witnessed } from './check.js';
import type { DeclaredRefusal } from './declared.js';

/** WAL records that put rows in users' tables, by the kind of statement that wrote them. */
export type InsertRecords = Record<string, Record<'INSERT' | 'MULTI_INSERT', number>>;

export const ProfileName = oneOf('postgres', 'portable');

/** What a target's answers are held to. */
export interface Terms {
  /** The major version of PostgreSQL whose behaviour it follows, if that is not the model's. */
  readonly release?: number | undefined;
  /** Whether it owes only what any SQL engine does. */
  readonly isPortable?: boolean | undefined;
  /** Whether its tables have another access method than the heap. */
  readonly isBeyondHeap?: boolean | undefined;
  readonly refusals?: readonly DeclaredRefusal[] | undefined;
}

export function modelFor({ release, isPortable, isBeyondHeap }: Terms): Model {
  return new Model(release, isPortable, isBeyondHeap);
}

/** SQL of the configuration's that a target has run along with a statement. */
export interface ConfiguredSql {
  readonly sql: string;
  /** Set if it failed by design, which has changed nothing and left the statement standing. */
  readonly refusal?: DeclaredRefusal | undefined;
}

/** A database under test. The runner reads its tables with ordinary SELECT statements. */
export interface Target extends Terms {
  readonly name: string;
  /** The freedoms that it promises not to take. An answer that needs one of them is a finding. */
  readonly forgoes?: readonly Freedom[];
  /** Starts again from an empty database. It must work after any failure of the other methods. */
  reset(settings: Settings): Promise<void>;
  /** Answers a SQL error as an outcome. A rejection is a finding. */
  execute(statement: Statement): Promise<Outcome>;
  /**
   * Runs a statement that `crash` is to strike, and gives no outcome if it is cut off. The next call
   * is `crash`. A target without this method crashes once the statement is over.
   */
  interrupt?(statement: Statement, crash: OperationOf<'crash'>): Promise<Outcome | undefined>;
  /** Stops without warning, then recovers. It follows as much of the fault schedule as it can. */
  crash(crash: OperationOf<'crash'>): Promise<void>;
  /** Runs the listed checks whose needs it meets. It changes nothing until the `end` of the trace. */
  checkStorage?(when: 'recovered' | 'end'): Promise<StorageFault | undefined>;
  /** Runs the checks that need the whole trace again, once it has passed all others. */
  checkByRerun?(): Promise<StorageFault | undefined>;
  /** Holds the trace's standby or decoder, if it has one, to the model. */
  checkWitness?(progress: Progress): Promise<StorageFault | undefined>;
  /** Since the last reset. */
  readonly witnessed?: Witnessed;
  /** Those since the last reset, if it counts them. They show coverage and decide no verdict. */
  readonly insertRecords?: InsertRecords;
  /** Since the last reset. */
  readonly configuredSql?: readonly ConfiguredSql[];
  /** What the configuration's `evidence` has counted at the end of the trace, if it has any. */
  readonly evidence?: number | undefined;
  close(): Promise<void>;
}

/** The target could not be run at all, which says nothing about its conformance. */
export class TargetUnavailable extends Error {}

/** Words for whatever has ended a command. */
export function describeError(error: unknown): string {
  const explained = [InputError, TargetUnavailable, DamageError, DiskError];
  return error instanceof Error && explained.some((kind) => error instanceof kind)
    ? error.message
    : `stopped by an unexpected ${String(error)}`;
}
