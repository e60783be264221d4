import type { Statement } from '../../traces/language/operation.js';
import type { Outcome } from '../../traces/language/outcome.js';
import { statementToSql } from '../../traces/sql/write.js';
import { ModelTarget } from './model.js';

type Fault = (outcome: Outcome, statement: Statement) => Outcome;

/** The model, with its answers tampered with and a log of what it is asked in one trace. */
export class FaultyTarget extends ModelTarget {
  readonly log: string[] = [];

  constructor(private readonly fault: Fault = (outcome) => outcome) {
    super();
  }

  override reset() {
    this.log.length = 0;
    return super.reset();
  }

  override async execute(statement: Statement) {
    this.log.push(statementToSql(statement));
    return this.fault(await super.execute(statement), statement);
  }

  override crash() {
    this.log.push('crash');
    return super.crash();
  }
}

/** Reads never show a row for which the test holds. */
export function hidingRows(hidden: (row: readonly (string | null)[]) => boolean) {
  return new FaultyTarget((outcome) =>
    outcome.kind === 'rows'
      ? { kind: 'rows', rows: outcome.rows.filter((row) => !hidden(row)) }
      : outcome,
  );
}
