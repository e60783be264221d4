/** The fault schedule of a crash. With no fields, it is a power loss between two statements. */
import type * as t from 'io-ts';
import { Flag, integer, nonEmpty, oneOf, record } from './codec.js';

const STRIKE = {
  /** Counts the disk calls that change or sync something. If there are fewer, the work ends first. */
  atCall: integer(1, 2 ** 31 - 1),
  /** That call fails, or the disk is full from it on. Otherwise the machine stops just before it. */
  fault: oneOf('error', 'full'),
  /** Only the process dies, so what is unsynced stays for a later power loss to decide. */
  restart: Flag,
  /** Picks which unsynced changes outlive the power loss. Without it, none does. */
  diskSeed: integer(0, 2 ** 32 - 1),
};

/** One death, in the course of a statement or of a recovery. */
export const Strike = record({}, STRIKE);
export type Strike = t.TypeOf<typeof Strike>;

/** It strikes the statement before it. Each of `inRecovery` strikes the recovery from the last. */
export const Crash = record({}, { ...STRIKE, inRecovery: nonEmpty(Strike) });
