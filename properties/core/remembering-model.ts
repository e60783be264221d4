/**
 * A campaign takes each trace through the model three times: to write it, to judge the target, and to
 * count what it has reached. This model and its forks work out a step from a state only once, so the
 * later runs are free for as long as the target has led them to the very same states.
 *
 * It keeps every state that it has met, so it is for one generated trace.
 */
import type { GuessedState } from '../../model/judging/guess.js';
import type { Possibilities } from '../../model/judging/possibilities.js';
import { Model } from '../../model/model.js';
import type { Event } from '../../model/rules/events.js';
import type { State } from '../../model/state/state.js';
import type { Statement } from '../../traces/language/operation.js';
import type { Outcome } from '../../traces/language/outcome.js';

export interface ModelledStatement {
  readonly outcome: Outcome;
  readonly events: readonly Event[];
  readonly before: State;
  readonly after: State;
}

export class RememberingModel extends Model {
  private readonly statements = new Map<State, Map<Statement, Possibilities>>();
  private readonly crashes = new Map<State, GuessedState>();

  /** Executes the statement, and tells what one row at a time has done. */
  follow(statement: Statement): ModelledStatement {
    const before = this.state;
    const { events } = this.possibilities(statement);
    const { outcome } = this.execute(statement);
    return { outcome, events, before, after: this.state };
  }

  protected override possibilities(statement: Statement): Possibilities {
    const known = recalled(this.statements, this.state, () => new Map<Statement, Possibilities>());
    return recalled(known, statement, () => super.possibilities(statement));
  }

  protected override afterCrash(): GuessedState {
    return recalled(this.crashes, this.state, () => super.afterCrash());
  }
}

function recalled<K, V>(known: Map<K, V>, key: K, workOut: () => V): V {
  if (!known.has(key)) known.set(key, workOut());
  return known.get(key)!;
}
