/**
 * Runs a trace on the model and on a target, in step, until they diverge.
 *
 * The runner reads tables of its own accord only after a recovery and at the end. A read sets hint
 * bits, so more reads would hide crash bugs.
 */
import { Model, type Prediction } from '../../model/model.js';
import { InputError, Unsupported } from '../../traces/errors.js';
import type { Operation, OperationOf, Statement } from '../../traces/language/operation.js';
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
import { RefusedOperation } from './refused.js';

/** An operation on which model and target agree. */
export interface Step {
  /** Steps of any property but `outcome` are the runner's own. */
  readonly property: Property;
  readonly operation: Operation;
  readonly outcome: Outcome;
  readonly freedom?: string;
}

export interface Result {
  readonly steps: readonly Step[];
  readonly finding?: Finding;
}

/** COPY data must be inline. Throws `RefusedOperation` if the trace leaves the language. */
export async function checkTrace(trace: Trace, target: Target): Promise<Result> {
  const check = new Check(target);
  const divergence = await check.run(trace);
  return { steps: check.steps, finding: divergence && findingOf(divergence) };
}

type Checked = Promise<Divergence | undefined>;

class Check {
  readonly steps: Step[] = [];
  private readonly model = new Model();
  private index = -1;

  constructor(private readonly target: Target) {}

  async run(trace: Trace): Checked {
    const observed = await observe(() => this.target.reset(trace.settings).then(() => DONE));
    if (observed.kind === 'exception') {
      return { property: 'outcome', index: this.index, expected: DONE, observed };
    }
    for (const [index, operation] of trace.operations.entries()) {
      this.index = index;
      const divergence = await this.perform(operation);
      if (divergence) return divergence;
    }
    return this.finish();
  }

  private async perform(operation: Operation): Checked {
    switch (operation.kind) {
      case 'timing':
        return undefined;
      case 'crash':
        return (await this.crash(operation)) ?? this.audit('recovery');
      default:
        return this.compare('outcome', operation);
    }
  }

  /** An open transaction's rows are checked, and then that they go away. */
  private async finish(): Checked {
    const { status } = this.model;
    if (status === 'idle') return this.audit('final-state');
    return (
      (status === 'open' ? await this.audit('final-state') : undefined) ??
      (await this.compare('final-state', { kind: 'rollback' })) ??
      this.audit('final-state')
    );
  }

  private async audit(property: Property): Checked {
    for (const read of this.model.audit()) {
      const divergence = await this.compare(property, read);
      if (divergence) return divergence;
    }
    return undefined;
  }

  private async crash(operation: OperationOf<'crash'>): Checked {
    this.model.crash();
    const observed = await observe(() => this.target.crash(operation).then(() => DONE));
    if (observed.kind === 'exception') {
      return { property: 'recovery', index: this.index, operation, expected: DONE, observed };
    }
    this.steps.push({ property: 'outcome', operation, outcome: DONE });
    return undefined;
  }

  private async compare(property: Property, operation: Statement): Checked {
    // The model goes first, so that nothing outside the language ever reaches the target.
    const prediction = this.predict(operation);
    const observed = await observe(() => this.target.execute(operation));
    if (observed.kind !== 'exception') {
      const verdict = prediction.judge(observed);
      if (verdict.agrees) {
        this.steps.push({ property, operation, outcome: observed, freedom: verdict.freedom });
        return undefined;
      }
      // The model's answer is then only one of several, so another one proves nothing.
      if (prediction.hazard !== undefined) {
        const refusal = new Unsupported(`a statement for which ${prediction.hazard}`);
        throw new RefusedOperation(this.index, refusal);
      }
    }
    return { property, index: this.index, operation, expected: prediction.outcome, observed };
  }

  private predict(statement: Statement): Prediction {
    try {
      return this.model.execute(statement);
    } catch (error) {
      throw error instanceof Unsupported ? new RefusedOperation(this.index, error) : error;
    }
  }
}

async function observe(action: () => Promise<Outcome>): Promise<Observed> {
  try {
    return await action();
  } catch (error) {
    if (error instanceof TargetUnavailable || error instanceof InputError) throw error;
    return { kind: 'exception', message: String(error) };
  }
}
