/** Every way in which a right server may end a statement: the model's own, and those with an excuse. */
import { SQLSTATE, type SqlError, isErrorOfLanguage } from '../../traces/errors.js';
import type { Statement } from '../../traces/language/operation.js';
import type { Outcome } from '../../traces/language/outcome.js';
import { type Arrange, type Event, Journal, type Obstacle, eventsOf } from '../rules/events.js';
import type { Answer } from '../rules/steps.js';
import { type Transition, type Work, failure, transition } from '../rules/transition.js';
import { type State, databaseOf, failed, withTransaction } from '../state/state.js';
import { errorsOfCompression, errorsThatMayWin, positionsAfterFailure } from './freedoms.js';
import type { GuessedState } from './guess.js';
import { type OpenOrder, errorsOfOtherLeaves, inEveryOrder, openOrderOf } from './order-hazards.js';
import {
  errorsOfOtherPlans,
  errorsOfPlans,
  fitsByOrigin,
  hasLongKey,
  mayUseOtherPlan,
  passesUnevaluated,
} from './plan-hazards.js';
import { type Excuse, HAZARDS, type Hazard, type Rival } from './verdict.js';

export interface Possibility extends Excuse {
  readonly answer: Answer;
  readonly state: GuessedState;
}

export interface Possibilities {
  /** The first is what one row at a time gives. */
  readonly all: readonly Possibility[];
  /** What happened on the way to the first. */
  readonly events: readonly Event[];
  /** Why the statement has no one right answer, if it has none. */
  readonly hazard: Hazard | undefined;
  /** Whether an open order could lead to this outcome, to a state that the model cannot work out. */
  readonly mayAlsoGive: (outcome: Outcome) => boolean;
  /** Where an order is open, the possibilities of every order, if they are few enough. None is missing. */
  readonly ofEveryOrder: () => Possibility[] | undefined;
  /** The state if the target refuses the statement by design. Absent for one that none may refuse. */
  readonly ifRefused: () => State | undefined;
}

/** What a target need not have as PostgreSQL has it. */
export interface Leeway {
  readonly lacks: (obstacle: Obstacle) => boolean;
  readonly orderOf: (work: Work) => OpenOrder | undefined;
}

const NO_LEEWAY: Leeway = { lacks: () => false, orderOf: (work) => openOrderOf(work) };

export function possibilitiesOf(
  before: State,
  statement: Statement,
  { lacks, orderOf }: Leeway = NO_LEEWAY,
): Possibilities {
  const runsIn = (arrange?: Arrange): Ending[] => {
    const own = transition(before, statement, new Journal({ arrange }));
    const { work } = own;
    const first = ended(before, own, orderOf);
    const avoidable = work && own.answer.outcome.kind === 'error' && avoidableIn(work, lacks);
    if (!avoidable) return [first];
    const getsPast = (obstacle: Obstacle): boolean | undefined =>
      lacks(obstacle) || wayPast(work, obstacle);
    const other = transition(before, statement, new Journal({ arrange, getsPast }));
    return [first, ended(before, other, orderOf, avoidable)];
  };
  const runs = runsIn();
  const all = runs.flatMap((run) => run.all);
  const orders = runs.flatMap(({ order }) => order ?? []);
  const excuses = [...all, ...orders.map(({ guess }) => guess.excuse)];
  const isDecided = (outcome: Outcome): boolean =>
    orders.some((order) =>
      outcome.kind === 'error' ? order.decidesError(outcome.sqlstate) : order.guess.decidesRows,
    );
  return {
    all,
    events: runs[0]!.events,
    hazard: excuses.find(({ hazard }) => hazard)?.hazard,
    mayAlsoGive: (outcome) =>
      (outcome.kind !== 'error' || isErrorOfLanguage(outcome.sqlstate)) &&
      (isDecided(outcome) || isDecided(all[0]!.answer.outcome)),
    ofEveryOrder: () =>
      orders.length > 0 && orders.every(({ mayTryEach }) => mayTryEach)
        ? inEveryOrder(runsIn)?.flatMap((each) => each.flatMap((run) => run.all))
        : undefined,
    ifRefused() {
      if (statement.kind === 'rollback' || statement.kind === 'rollbackTo') return undefined;
      if (statement.kind === 'commit') return withTransaction(before, undefined);
      return runs[0]!.afterError();
    },
  };
}

/** For each obstacle, the hazard by which a server may get past it. */
const HAZARD_OF: Record<Obstacle['kind'], Hazard> = {
  blocked: HAZARDS.locks,
  tooBig: HAZARDS.origin,
  otherPlan: HAZARDS.cachedPlan,
  filterFailed: HAZARDS.plan,
};

/** Nothing if no server gets past the obstacle, or else whether the row then passes its test. */
function wayPast(work: Work, obstacle: Obstacle): boolean | undefined {
  if (obstacle.kind === 'filterFailed') return passesUnevaluated(obstacle);
  if (obstacle.kind === 'blocked') return obstacle.odds === 'likely' || undefined;
  if (obstacle.kind === 'tooBig') return fitsByOrigin(work.plan, obstacle) || undefined;
  return (!obstacle.error && mayUseOtherPlan(work, obstacle)) || undefined;
}

function avoidableIn(work: Work, lacks: Leeway['lacks']): Hazard | undefined {
  const obstacles = eventsOf(work.events, 'blocked', 'tooBig', 'otherPlan', 'filterFailed');
  const first = obstacles.find((obstacle) => wayPast(work, obstacle) !== undefined);
  if (first) return HAZARD_OF[first.kind];
  return obstacles.some(lacks) ? HAZARDS.ownRule : undefined;
}

interface Ending {
  readonly all: Possibility[];
  readonly events: readonly Event[];
  readonly order?: OpenOrder | undefined;
  /** The state that an error leaves, wherever it is raised. */
  readonly afterError: () => State;
}

/** The end of one run of the rules, and the errors that may take its place. `hazard` excuses the run. */
function ended(
  before: State,
  { answer, state, work }: Transition,
  orderOf: Leeway['orderOf'],
  hazard?: Hazard,
): Ending {
  const isError = answer.outcome.kind === 'error';
  const excuse = hazard && { hazard };
  if (work === undefined)
    return { all: [{ answer, state }], events: [], afterError: () => failed(before) };

  const order = orderOf(work);
  const rivals = [
    ...(isError ? errorsThatMayWin(work.events) : []),
    ...rivalsOf(before, work, answer.outcome),
  ];
  const unsure = (end: State): State => ({
    ...end,
    plans: work.plans,
    positions: positionsAfterFailure(before.positions, end.positions, work),
  });
  const own = isError || order?.guess.decidesRows ? unsure(state) : state;
  let failedState = isError ? own : undefined;
  const afterError = (): State => (failedState ??= unsure(failed(before)));
  const all = [
    { ...excuse, answer, state: isError ? own : { ...own, guess: order?.guess } },
    ...rivals.map((rival) => ({
      ...rival,
      ...excuse,
      answer: failure(rival),
      state: afterError(),
    })),
  ];
  return { all, events: work.events, order, afterError };
}

/** The errors that a server may meet where the rules go on. */
function rivalsOf(before: State, work: Work, own: Outcome): Rival[] {
  const { plan, events } = work;
  const rivals = errorsOfPlans(plan, events).map(({ sqlstate }): Rival => ({
    sqlstate,
    hazard: HAZARDS.plan,
  }));
  const addOthers = (errors: readonly SqlError[], hazard: Hazard): void => {
    for (const { sqlstate } of errors) {
      const isOwn = own.kind === 'error' && own.sqlstate === sqlstate && !own.line;
      if (!isOwn) rivals.push({ sqlstate, hazard });
    }
  };
  addOthers(errorsOfOtherPlans(work), HAZARDS.cachedPlan);
  addOthers(errorsOfOtherLeaves(before, work), HAZARDS.errorOrder);
  if (eventsOf(events, 'blocked').some(({ odds }) => odds === 'unlikely')) {
    rivals.push({ sqlstate: SQLSTATE.lockNotAvailable, hazard: HAZARDS.locks });
  }
  if (hasLongKey(databaseOf(before).catalog, work)) {
    rivals.push({ sqlstate: SQLSTATE.programLimitExceeded, hazard: HAZARDS.longKey });
  }
  return [...errorsOfCompression(events), ...rivals];
}
