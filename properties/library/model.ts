import { Model as Specification } from '../../model/model.js';
import type { Statement } from '../../traces/language/operation.js';
import type { Outcome } from '../../traces/language/outcome.js';

/** The specification. Where it has a freedom, it answers as row-at-a-time inserts do. */
export interface Model {
  /** Throws, and changes nothing, if the statement is outside the language. */
  execute(statement: Statement): Outcome;
  /** Keeps just what a crash must leave. */
  crash(): void;
}

/** A model of an empty database. */
export function createModel(): Model {
  const model = new Specification();
  return { execute: (statement) => model.execute(statement).outcome, crash: () => model.crash() };
}
