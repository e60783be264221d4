/**
 * Runs a trace on the model and on a target, in step, until they diverge.
 *
 * The runner reads tables of its own accord only after a recovery, at the end, and where the model
 * must learn what a freedom left open. A read sets hint bits, so more reads would hide crash bugs.
 */
import { HAZARDS } from '../../model/hazards.js';
import { Model, type Prediction } from '../../model/model.js';
import { InputError, Unsupported } from '../../traces/errors.js';
import {
  type Operation,
  type OperationOf,
  type Statement,
  WRITER,
} from '../../traces/language/operation.js';
import { DONE, type Outcome } from '../../traces/language/outcome.js';
import type { Trace } from '../../traces/language/trace.js';
import { type Target, TargetUnavailable } from '../targets/target.js';
import {
  type Divergence,
  type Finding,
  type Observed,
  type Property,
  findingOf,
} from './finding.js';
import { RefusedOperation, refuseUnlessInLanguage } from './refused.js';
import type { Unsure } from './unsure.js';

/** An operation on which model and target agree. */
export interface Step {
  /** Steps of any property but `outcome` are the runner's own. */
  readonly property: Property;
  readonly operation: Operation | Statement;
  readonly outcome: Outcome;
  readonly freedom?: string;
}

/** A trace with neither a finding nor a reason to be unsure has passed. */
export interface Result {
  readonly steps: readonly Step[];
  readonly finding?: Finding;
  readonly unsure?: Unsure;
  /** How many of the trace's operations were reached. */
  readonly reached: number;
}

/** COPY data must be inline. Throws `RefusedOperation` if the trace is outside the language. */
export async function checkTrace(trace: Trace, target: Target): Promise<Result> {
  const check = new Check(target);
  const stop = await check.run(trace);
  if (stop?.unsure?.cause === 'freedom') refuseUnlessInLanguage(trace);
  return { steps: check.steps, reached: check.index + 1, ...stop };
}

/** Nothing, if checking goes on. */
type Checked = Promise<Pick<Result, 'finding' | 'unsure'> | undefined>;

class Check {
  readonly steps: Step[] = [];
  index = -1;
  private readonly model: Model;
  /** The first statement since which the target's state may rightly differ from the model's. */
  private hazard: Unsure | undefined;

  constructor(private readonly target: Target) {
    this.model = new Model(target.release);
  }

  async run(trace: Trace): Checked {
    const observed = await observe(() => this.target.reset(trace.settings).then(() => DONE));
    if (observed.kind === 'exception') {
      return this.diverged({ property: 'outcome', expected: DONE, observed });
    }
    for (const [index, operation] of trace.operations.entries()) {
      this.index = index;
      const stop = await this.perform(operation);
      if (stop) return stop;
    }
    return this.finish();
  }

  private async perform(operation: Operation): Checked {
    switch (operation.kind) {
      case 'timing':
        return undefined;
      case 'crash':
        return (
          (await this.crash(operation)) ?? (await this.settle('recovery')) ?? this.audit('recovery')
        );
      default:
        return this.execute('outcome', operation);
    }
  }

  /** The rows of the writer's open transaction are checked, and then that they go away. */
  private async finish(): Checked {
    if (this.model.connection !== WRITER) {
      const stop = await this.execute('final-state', { kind: 'connection', id: WRITER });
      if (stop) return stop;
    }
    const { status } = this.model;
    if (status === 'idle') return this.audit('final-state');
    return (
      (status === 'open' ? await this.audit('final-state') : undefined) ??
      (await this.execute('final-state', { kind: 'rollback' })) ??
      this.audit('final-state')
    );
  }

  private async audit(property: Property): Checked {
    for (const read of this.model.audit()) {
      const stop = await this.execute(property, read);
      if (stop) return stop;
    }
    return undefined;
  }

  private async crash(operation: OperationOf<'crash'>): Checked {
    this.model.crash();
    const observed = await observe(() => this.target.crash(operation).then(() => DONE));
    if (observed.kind === 'exception') {
      return this.diverged({ property: 'recovery', operation, expected: DONE, observed });
    }
    this.steps.push({ property: 'outcome', operation, outcome: DONE });
    return undefined;
  }

  private async execute(property: Property, statement: Statement): Checked {
    const { index } = this;
    let prediction;
    try {
      // The model goes first, so that nothing outside the language ever reaches the target.
      prediction = this.model.execute(statement);
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      if (!this.steps.some(({ freedom }) => freedom)) throw new RefusedOperation(index, error);
      return { unsure: { cause: 'freedom', index, statement, reason: error.message } };
    }

    return (await this.compare(property, statement, prediction)) ?? this.settle('freedom');
  }

  /** Lets the model learn what a freedom has left open, before anything can build on it. */
  private async settle(property: Property): Checked {
    for (const observation of this.model.observations()) {
      const stop = await this.compare(property, observation.statement, observation);
      if (stop) return stop;
    }
    return undefined;
  }

  private async compare(property: Property, operation: Statement, prediction: Prediction): Checked {
    const observed = await observe(() => this.target.execute(operation));
    const verdict = observed.kind === 'exception' ? undefined : prediction.judge(observed);
    const reason = doubtAfter(operation, prediction, observed, verdict?.agrees === true);
    if (reason)
      this.hazard ??= { cause: 'hazard', index: this.index, statement: operation, reason };
    if (observed.kind === 'exception' || !verdict?.agrees) {
      return this.diverged({ property, operation, expected: prediction.outcome, observed });
    }
    this.steps.push({ property, operation, outcome: observed, freedom: verdict.freedom });
    return undefined;
  }

  /** After a hazard the model's answer is one of several, but to die or hang is never among them. */
  private async diverged(divergence: Omit<Divergence, 'index'>): Checked {
    const { observed } = divergence;
    if (this.hazard && (observed.kind !== 'exception' || observed.refusal)) {
      return { unsure: this.hazard };
    }
    return { finding: findingOf({ ...divergence, index: this.index }) };
  }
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

async function observe(action: () => Promise<Outcome>): Promise<Observed> {
  try {
    return await action();
  } catch (error) {
    if (error instanceof TargetUnavailable || error instanceof InputError) throw error;
    const refusal = error instanceof Unsupported;
    return { kind: 'exception', message: String(error), ...(refusal && { refusal }) };
  }
}
