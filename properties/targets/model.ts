import assert from 'node:assert';
import { Model } from '../../model/model.js';
import { inlineFile } from '../../traces/files/inline.js';
import { type Statement, isStatement } from '../../traces/language/operation.js';
import type { Outcome } from '../../traces/language/outcome.js';
import type { Target } from './target.js';

/** The specification as a target. Where it has a freedom, it answers as row-at-a-time inserts do. */
export class ModelTarget implements Target {
  readonly name = 'model';
  private model = new Model();

  async reset(): Promise<void> {
    this.model = new Model();
  }

  async execute(statement: Statement): Promise<Outcome> {
    const inlined = inlineFile(statement);
    assert(isStatement(inlined));
    return this.model.execute(inlined).outcome;
  }

  async crash(): Promise<void> {
    this.model.crash();
  }

  async close(): Promise<void> {}
}
