/**
 * The states that the target may be in. There is one, unless a crash has cut off a commit:
 *
 *   COPY, cut off --+-- in  -- SELECT agrees -- ...
 *                   +-- out -- SELECT differs, so this candidate goes
 *
 * Every statement runs on each candidate. The target diverges when none agrees with it.
 */
import { HAZARDS } from '../../model/hazards.js';
import type { Model, Observation, Prediction, Verdict } from '../../model/model.js';
import { Unsupported } from '../../traces/errors.js';
import type { Statement } from '../../traces/language/operation.js';
import type { Outcome } from '../../traces/language/outcome.js';
import type { Observed } from './finding.js';

/** Each cut-off commit that no answer settles doubles the candidates. */
const MAX_CANDIDATES = 256;

export interface Ruling {
  readonly agrees: boolean;
  readonly expected: Outcome;
  readonly freedom?: string;
  /** A hazard that casts doubt on this answer and on all later ones. */
  readonly doubt?: string;
}

export class Candidates {
  private readonly observing = new WeakMap<Statement, Map<Model, Observation>>();

  constructor(private models: readonly Model[]) {}

  get count(): number {
    return this.models.length;
  }

  /** For the connection and the transaction's status, which follow from answers that all share. */
  get first(): Model {
    return this.models[0]!;
  }

  fork(): Candidates {
    return new Candidates(this.models.map((model) => model.fork()));
  }

  crash(): void {
    for (const model of this.models) model.crash();
  }

  /** The candidates after a crash in the course of the statement. These stay as they are. */
  cutOff(statement: Statement): { candidates: Candidates; doubt?: string } {
    const cuts = this.models.map((model) => model.cutOff(statement));
    const models = cuts.flatMap((cut) => cut.models);
    if (models.length > MAX_CANDIDATES) {
      throw new Unsupported('a further cut-off commit, while so many are still unsettled');
    }
    return { candidates: new Candidates(models), doubt: cuts.find((cut) => cut.hazard)?.hazard };
  }

  /** The reads that settle the freedoms of any candidate. Each goes to `predict` in turn. */
  observations(): Statement[] {
    const reads = new Map<string, Statement>();
    for (const model of this.models) {
      for (const observation of model.observations()) {
        const key = JSON.stringify(observation.statement);
        const read = reads.get(key) ?? observation.statement;
        reads.set(key, read);
        const observers = this.observing.get(read) ?? new Map<Model, Observation>();
        this.observing.set(read, observers.set(model, observation));
      }
    }
    return [...reads.values()];
  }

  /** The reads that show everything stored, and whether a relation that only some have exists. */
  audit(): Statement[] {
    const isInAll = (name: string): boolean =>
      this.models.every(({ catalog }) => catalog.tables.has(name));
    const reads = this.models.flatMap((model) => model.audit((name) => !isInAll(name)));
    return [...new Map(reads.map((read) => [JSON.stringify(read), read])).values()];
  }

  afterRecovery(): Statement[] {
    return [...this.observations(), ...this.audit()];
  }

  /**
   * Returns the judge of the target's answer, which drops the candidates that disagree. Throws
   * `Unsupported` if any of them would leave the language.
   */
  predict(statement: Statement): (observed: Observed) => Ruling {
    const { models } = this;
    const observers = this.observing.get(statement);
    const predictions = models.map((model) => observers?.get(model) ?? model.execute(statement));
    return (observed) => {
      const rulings = predictions.map((prediction) => rule(statement, prediction, observed));
      const ruling = rulings.find(({ agrees }) => agrees) ?? mostLenient(statement, rulings);
      if (ruling.agrees) this.models = models.filter((_, at) => rulings[at]!.agrees);
      return { ...ruling, doubt: rulings.find(({ doubt }) => doubt)?.doubt };
    };
  }
}

function rule(statement: Statement, prediction: Prediction, observed: Observed): Ruling {
  const verdict: Verdict =
    observed.kind === 'exception' ? { agrees: false } : prediction.judge(observed);
  const doubt = doubtAfter(statement, prediction, observed, verdict.agrees);
  return verdict.agrees
    ? { ...verdict, expected: prediction.outcome, doubt }
    : { agrees: false, expected: verdict.least ?? prediction.outcome, doubt };
}

/** Which refusal to report. A sequence may stand as low as any one candidate lets it. */
function mostLenient({ kind }: Statement, refusals: readonly Ruling[]): Ruling {
  if (kind !== 'readSequence') return refusals[0]!;
  const least = ({ expected }: Ruling): number =>
    expected.kind === 'rows' ? Number(expected.rows[0]![0]) : Infinity;
  return refusals.reduce((lowest, each) => (least(each) < least(lowest) ? each : lowest));
}

/** The statement's hazard, if it still casts doubt once the target has answered. */
function doubtAfter(
  { kind }: Statement,
  { hazard, mustFail }: Prediction,
  observed: Observed,
  agrees: boolean,
): string | undefined {
  const failed = observed.kind === 'error';
  if (!agrees) return mustFail && !failed ? undefined : hazard;
  // A read or an error leaves nothing behind that could differ, except for the locks it holds.
  const isSpent = (kind === 'select' || failed) && hazard !== HAZARDS.locks;
  return isSpent ? undefined : hazard;
}
