import type { Statement } from '../../traces/language/operation.js';

/** Why a trace ends with no verdict on the target. */
export interface Unsure {
  /**
   * `hazard`: the target differs at or after a statement that has no one right answer.
   * `freedom`: an answer that a freedom allows leads to a statement that the language leaves out.
   */
  readonly cause: 'hazard' | 'freedom';
  /** The position of that statement in the trace. */
  readonly index: number;
  readonly statement: Statement;
  readonly reason: string;
}
