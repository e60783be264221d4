/**
 * The states that the target may be in. There is one, unless a crash has cut off a commit:
 *
 *   COPY, cut off --+-- in  -- SELECT agrees -- ...
 *                   +-- out -- SELECT differs, so this candidate goes
 *
 * Every statement runs on each candidate. The target diverges when none agrees with it.
 */
import type { Model, Observation, Prediction } from '../../model/model.js';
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
  /** Set if it agrees only as a declared refusal. */
  readonly isRefusal?: true | undefined;
  /** Why the statement has no one right answer, and whether the target's needed that excuse. */
  readonly hazard?: { readonly reason: string; readonly differs: boolean };
  /** Why a target that does not agree may still be right. */
  readonly doubt?: string;
}

export class Candidates {
  private readonly observing = new WeakMap<Statement, Map<Model, Observation>>();
  private readonly recoveryAudits = new WeakSet<Statement>();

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
    return { candidates: new Candidates(models), doubt: cuts.find((cut) => cut.doubt)?.doubt };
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

  commitsOfPrepared(): Statement[] {
    const names = new Set(this.models.flatMap(({ preparedAs }) => preparedAs ?? []));
    return [...names].map((name) => ({ kind: 'endPrepared', name, commits: true }));
  }

  /** Rows say whether a commit got through. A sequence that is wrong must not decide that before them. */
  afterRecovery(): Statement[] {
    const observations = this.observations();
    const ofSequences = observations.filter(({ kind }) => kind === 'readSequence');
    const ofRows = observations.filter(({ kind }) => kind !== 'readSequence');
    const audit = this.audit();
    for (const read of audit) this.recoveryAudits.add(read);
    return [...ofRows, ...audit, ...ofSequences];
  }

  /**
   * Returns the judge of the target's answer, which drops the candidates that disagree. Throws
   * `Unsupported` if any of them would leave the language.
   */
  predict(statement: Statement): (observed: Observed) => Ruling {
    const { models } = this;
    const observers = this.observing.get(statement);
    // Such a read changes nothing, but gives a new state object, which a `RememberingModel` has not met.
    const isOnFork = this.recoveryAudits.has(statement);
    const predictions = models.map(
      (model) => observers?.get(model) ?? (isOnFork ? model.fork() : model).execute(statement),
    );
    return (observed) => {
      const rulings = predictions.map((prediction) => rule(prediction, observed));
      const ruling = rulings.find(({ agrees }) => agrees) ?? mostLenient(statement, rulings);
      if (!ruling.agrees) return { ...ruling, doubt: rulings.find(({ doubt }) => doubt)?.doubt };
      this.models = models.filter((_, at) => rulings[at]!.agrees);
      return ruling;
    };
  }
}

function rule(prediction: Prediction, observed: Observed): Ruling {
  const expected = prediction.outcome;
  // To die or hang is never among the right answers.
  if (observed.kind === 'exception') return { agrees: false, expected };
  const verdict = prediction.judge(observed);
  if (!verdict.agrees) return { ...verdict, expected: verdict.nearest ?? expected };
  const reason = verdict.hazard ?? prediction.hazard;
  const hazard = reason === undefined ? undefined : { reason, differs: !!verdict.hazard };
  return { agrees: true, expected, freedom: verdict.freedom, hazard, isRefusal: verdict.isRefusal };
}

/** Which refusal to report. A sequence may stand as low as any one candidate lets it. */
function mostLenient({ kind }: Statement, refusals: readonly Ruling[]): Ruling {
  if (kind !== 'readSequence') return refusals[0]!;
  const least = ({ expected }: Ruling): number =>
    expected.kind === 'rows' ? Number(expected.rows[0]![0]) : Infinity;
  return refusals.reduce((lowest, each) => (least(each) < least(lowest) ? each : lowest));
}
