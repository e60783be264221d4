/**
 * A connection keeps what it has made of each statement in a trigger's body. That shows in two ways.
 *
 * The first five runs of a query get a custom plan, in which NEW's values are constants. They are
 * folded, so `SELECT 100 / NEW.a WHERE NEW.a <> 0` divides by zero. Later runs get the generic plan,
 * in which they are parameters, unless that seems to cost more.
 *
 * A statement is analysed again only when a relation that it names has changed. Until then `NEW.*`
 * keeps its columns, and a field of NEW must keep its type. But a VACUUM, for one, also counts as a change.
 */
import { isDeepStrictEqual } from 'node:util';
import { SqlError, Unsupported, orError } from '../errors.js';
import { dependsOnDateStyle } from '../expressions/fold.js';
import { type Scalar, partsOfAll } from '../expressions/scalar.js';
import type { ForkableMap } from '../forkable-map.js';
import { type Expression, subexpressions } from '../language/expression.js';
import type { Instruction } from '../language/routine.js';
import { expressionsOf } from '../language/select.js';
import type { SqlType } from '../values/type.js';
import type { Row } from '../values/value.js';
import { type Catalog, type Table, type Trigger, findColumn } from './catalog.js';
import type { Context, Firing } from './scope.js';

const CUSTOM_PLANS = 5;

/** By statement and trigger: the catalog that it was analysed under, and how many plans it has had. */
export type PlanCache = ForkableMap<object, { readonly catalog: Catalog; readonly plans: number }>;

/** A plan, or the error of making it. */
type Attempt<T> = T | SqlError;

export interface Planned<T> {
  readonly plan: Attempt<T>;
  /** The plan that a server may use instead, if that can end otherwise. */
  readonly other?: () => Attempt<T> | undefined;
  /** Set if `other` is for later runs only. It tells whether the statement has come that far since. */
  readonly isPastCustomPlans?: (later: PlanCache) => boolean;
}

export interface Planner<T> {
  /** The relations that the statement names. An INSERT's own comes first. */
  readonly relations: readonly string[];
  /** The plan for any row, on a connection that has just started. */
  generic(): T;
  /** The plan for the statement's next run. */
  next(cache: PlanCache, newRow: Row): Planned<T>;
}

export function orThrow<T>(attempt: Attempt<T>): T {
  if (attempt instanceof SqlError) throw attempt;
  return attempt;
}

interface TriggerStatement<T> {
  readonly catalog: Catalog;
  readonly firing: Firing;
  readonly instruction: Instruction;
  /** The argument of a RAISE that is meant, since each is a statement of its own. */
  readonly argument?: Expression | undefined;
  readonly bind: (context: Context) => T;
  readonly scalarsOf: (bound: T) => readonly Scalar[];
}

export function plannerOf<T>(statement: TriggerStatement<T>): Planner<T> {
  const { catalog, firing, instruction, argument, bind, scalarsOf } = statement;
  const key = keyOf(firing.trigger, argument ?? instruction);
  const uses = usesOf(instruction, argument);
  const attempt = (more: Partial<Firing>): Attempt<T> =>
    orError(() => bind({ catalog, firing: { ...firing, ...more } }));
  let bound: Attempt<T> | undefined;
  const generic = (): Attempt<T> => (bound ??= attempt({}));

  /** How many of its parts no folding can evaluate. */
  const unfoldableIn = (plan: T): number =>
    partsOfAll(scalarsOf(plan)).filter(
      (part) => part.kind === 'column' || part.kind === 'rowCount' || dependsOnDateStyle(part),
    ).length;
  let queryVaries: boolean | undefined;
  /** An expression that reads no table has only its generic plan, unless making that has failed. */
  const mayVary = (plan: Attempt<T>): boolean =>
    uses.relations.length > 0 &&
    (uses.computes || plan instanceof SqlError || scalarsOf(plan).some((each) => 'args' in each));

  /** Folding may raise an error sooner, or remove a part that would have failed. */
  const mayEndOtherwise = (a: Attempt<T>, b: Attempt<T>): boolean =>
    a instanceof SqlError || b instanceof SqlError || unfoldableIn(a) !== unfoldableIn(b);

  const outdated = (old: Table): Planned<T> => {
    const plan = attempt({ analysedFor: old });
    // No outcome would show which of the two a server has used.
    const bothBind = !(plan instanceof SqlError || generic() instanceof SqlError);
    if (bothBind && storesOtherwise(old, firing.table, uses))
      throw new Unsupported(
        "running a trigger's statement again after a change to the columns that it takes from NEW or assigns",
      );
    return { plan, other: generic };
  };

  const next = (cache: PlanCache, newRow: Row): Planned<T> => {
    const { catalog: analysedUnder, plans } = cache.get(key) ?? { catalog, plans: 0 };
    const old = analysedUnder === catalog ? undefined : outdatedRow(statement, uses, analysedUnder);
    if (old) return outdated(old);

    const varies =
      (queryVaries ??= mayVary(generic())) || (isDataError(generic()) && cache.has(key));
    const isCustom = varies && plans < CUSTOM_PLANS;
    const plan = isCustom ? attempt({ newRow }) : generic();
    const isAnalysed = !(plan instanceof SqlError) || isDataError(plan);
    if (isAnalysed && (plans < CUSTOM_PLANS || analysedUnder !== catalog))
      cache.set(key, { catalog, plans: plans + Number(!(plan instanceof SqlError)) });
    if (!varies) return { plan };
    const other = (): Attempt<T> | undefined => {
      const rival = isCustom ? generic() : attempt({ newRow });
      return mayEndOtherwise(plan, rival) ? rival : undefined;
    };
    const isPastCustomPlans = (later: PlanCache): boolean =>
      (later.get(key)?.plans ?? 0) >= CUSTOM_PLANS;
    return isCustom ? { plan, other, isPastCustomPlans } : { plan, other };
  };
  return { relations: uses.relations, generic: () => orThrow(generic()), next };
}

/** Such an error is the planner's, so the analysis is kept. Any other leaves nothing behind. */
function isDataError(attempt: unknown): boolean {
  return attempt instanceof SqlError && attempt.sqlstate.startsWith('22');
}

const keys = new WeakMap<Trigger, WeakMap<object, object>>();

function keysOf(trigger: Trigger): WeakMap<object, object> {
  if (!keys.has(trigger)) keys.set(trigger, new WeakMap());
  return keys.get(trigger)!;
}

/** Gives `changed`, noting that it is the same trigger as `old`. */
export function withSamePlans(old: Trigger, changed: Trigger): Trigger {
  keys.set(changed, keysOf(old));
  return changed;
}

/** A function is compiled once for each trigger, and again when either is made anew. */
function keyOf(trigger: Trigger, statement: Instruction | Expression): object {
  const own = keysOf(trigger);
  if (!own.has(statement)) own.set(statement, {});
  return own.get(statement)!;
}

interface Uses {
  readonly relations: readonly string[];
  /** The fields of NEW that it reads by name. */
  readonly fields: readonly string[];
  readonly assigned: string | undefined;
  readonly hasStar: boolean;
  /** Whether it has an operator, a cast, a call or a query. */
  readonly computes: boolean;
}

function usesOf(instruction: Instruction, argument: Expression | undefined): Uses {
  const query = instruction.kind === 'insertSelect' ? instruction.query : undefined;
  const items = instruction.kind === 'insertValues' ? instruction.rows.flat() : [];
  const own: readonly Expression[] = [
    ...items.filter((item) => typeof item !== 'string'),
    ...(instruction.kind === 'assign' ? [instruction.value] : []),
    ...(instruction.kind === 'if' ? [instruction.condition] : []),
    ...(argument ? [argument] : []),
  ];
  const parts = query ? expressionsOf(query) : own.flatMap(subexpressions);
  return {
    relations: [
      ...('table' in instruction ? [instruction.table] : []),
      ...(query?.from?.kind === 'table' ? [query.from.name] : []),
      ...parts.flatMap((part) => (part.kind === 'rowCount' ? part.table : [])),
    ],
    fields: parts.flatMap((part) =>
      part.kind === 'column' && part.qualifier === 'new' ? part.name : [],
    ),
    assigned: instruction.kind === 'assign' ? instruction.column : undefined,
    hasStar:
      items.includes('new.*') ||
      !!query?.items.some((item) => item.kind === 'star' && item.qualifier === 'new'),
    computes: query !== undefined || parts.length > own.length,
  };
}

/** The trigger's table as the statement still knows it, if that makes a difference. */
function outdatedRow<T>(
  { catalog, firing: { table } }: TriggerStatement<T>,
  uses: Uses,
  analysedUnder: Catalog,
): Table | undefined {
  const old = analysedUnder.tables.get(table.name)!;
  const differs =
    storesOtherwise(old, table, uses) ||
    uses.fields.some((name) => typeOf(old, name)?.name !== typeOf(table, name)?.name);
  const isKept = (name: string): boolean =>
    isDeepStrictEqual(analysedUnder.tables.get(name), catalog.tables.get(name));
  return differs && uses.relations.every(isKept) ? old : undefined;
}

function typeOf(table: Table, name: string): SqlType | undefined {
  return findColumn(table, name)?.type;
}

function storesOtherwise(old: Table, now: Table, { assigned, hasStar }: Uses): boolean {
  const layout = ({ columns }: Table): unknown => columns.map(({ name, type }) => [name, type]);
  if (assigned !== undefined)
    return !isDeepStrictEqual(typeOf(old, assigned), typeOf(now, assigned));
  return hasStar && !isDeepStrictEqual(layout(old), layout(now));
}
