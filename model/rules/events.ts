/**
 * What happened in a statement, as a tree. The rules only write it down. Whether a server may
 * answer otherwise is decided afterwards, by the freedoms and hazards that read it.
 */
import type { Table } from '../../traces/binder/catalog.js';
import type { Planned } from '../../traces/binder/plan-cache.js';
import type { Load, Step } from '../../traces/binder/plan.js';
import { type Condition, SqlError, orError } from '../../traces/errors.js';
import type { Environment, Query } from '../../traces/expressions/scalar.js';
import { limitBytes } from '../../traces/limits.js';
import { NO_LINE } from '../../traces/language/outcome.js';
import type { Int, Row } from '../../traces/values/value.js';
import type { Odds } from '../state/state.js';

export type Event =
  | Span
  | Obstacle
  | Readonly<
      /** A row has come to a partition that is foreign or has triggers. */
      | { kind: 'routed'; leaf: Table }
      /** A foreign table's row comes after that of its backing table. */
      | { kind: 'stored'; leaf: Table; row: Row }
      | { kind: 'drew'; sequence: string; value: Int }
      /** A count, a trigger's query or a look-up `byKey`, that sees the rows of its own statement. */
      | { kind: 'counted'; leaves: readonly Table[]; byKey?: true }
      /** A query with a WHERE or with aggregates. */
      | { kind: 'filtered'; query: Query; input: Iterable<Row[]>; environment: Environment }
      | { kind: 'failed'; error: SqlError; line: number }
    >;

/** A stretch of work, and what happened in it. */
export type Span = SpanTitle & { readonly events: Event[] };

type SpanTitle = Readonly<
  | { kind: 'step'; step: Step }
  | { kind: 'load'; load: Load }
  /** Rows that SQL gives no order to. */
  | { kind: 'unordered' }
  /** The AFTER ROW triggers of a load. */
  | { kind: 'afterRows' }
  /** One call of a trigger, with the stored row if it is an AFTER ROW trigger. */
  | { kind: 'fired'; table: Table; row: Row | undefined }
>;

/** The cause of an error that not every server has to meet. */
export type Obstacle = Readonly<
  | { kind: 'tooBig'; leaf: Table; row: Row; inTrigger: boolean }
  | { kind: 'filterFailed'; query: Query; row: Row; environment: Environment }
  | { kind: 'blocked'; odds: Odds }
  /** A trigger's statement has a second plan. Making its own gave `ownError`, and that one `error`. */
  | {
      kind: 'otherPlan';
      ownError: SqlError | undefined;
      error: SqlError | undefined;
      isPastCustomPlans: Planned<unknown>['isPastCustomPlans'];
    }
>;

export type EventOf<K extends Event['kind']> = Extract<Event, { kind: K }>;

/** An error that shows only when the row is put into its heap and indexes, or sent, or just after. */
export class StoreError extends SqlError {
  constructor(
    condition: Condition,
    readonly leaf: Table,
    readonly row: Row,
  ) {
    super(condition);
  }
}

/** Does work on a row whose errors are all of that kind. */
export function whileStoring<T>(leaf: Table, row: Row, work: () => T): T {
  const result = orError(work);
  if (result instanceof SqlError) throw new StoreError(result.condition, leaf, row);
  return result;
}

/** Puts rows in another order. Rows for which `queueOf` gives the same value keep theirs. */
export type Arrange = <T>(
  rows: readonly T[],
  queueOf: (row: T, at: number) => unknown,
) => readonly T[];

/** How a run departs from the model's own, to show what else a right server could do. */
export interface Departures {
  /** Whether to go on past an obstacle, and if so whether the row passes its test. */
  readonly getsPast?: (obstacle: Obstacle) => boolean | undefined;
  readonly arrange?: Arrange;
}

const EVENT_BYTES = 40;
/** No batch is larger, so no error from further on can come first. */
const MAX_BYTES_READ_ON = 2 ** 26;

export class Journal {
  /** The events of the innermost span that is open. */
  events: Event[] = [];
  /** The line of its data that a COPY is at, which an error now would be blamed on. */
  line = NO_LINE;
  private bytes = 0;

  constructor(private readonly departures: Departures = {}) {}

  emit(event: Event): void {
    this.bytes += EVENT_BYTES;
    for (const value of rowKeptBy(event)) if (typeof value === 'string') this.bytes += value.length;
    limitBytes(this.bytes, "a statement's work");
    this.events.push(event);
  }

  /** The rows that are about to be written, in the order in which this run takes them. */
  arranged<T>(rows: readonly T[], queueOf = (_: T, at: number): unknown => at): readonly T[] {
    return this.departures.arrange?.(rows, queueOf) ?? rows;
  }

  /** Throws the error, except in a run that shows what a server gives if it does not meet it. */
  raise(error: SqlError, obstacle: Obstacle): boolean {
    const passes = this.meet(obstacle);
    if (passes === undefined) throw error;
    return passes;
  }

  /** Records an obstacle. It gives nothing unless this run is to get past it. */
  meet(obstacle: Obstacle): boolean | undefined {
    this.emit(obstacle);
    return this.departures.getsPast?.(obstacle);
  }

  within<T>(title: SpanTitle, work: () => T): T {
    const outer = this.events;
    const span = { events: [], ...title };
    this.emit(span);
    this.events = span.events;
    try {
      return work();
    } finally {
      this.events = outer;
    }
  }

  /**
   * Visits each row, and fails with the first error. The rows of one group have no order. To record
   * what another order or a batch would have met first, it finishes the group that fails, and reads
   * on past a `StoreError`.
   */
  eachRow<T>(
    groups: Iterable<readonly T[]>,
    visit: (row: T) => void,
    kind: 'unordered' | 'afterRows' = 'unordered',
  ): void {
    let first: EventOf<'failed'> | undefined;
    let stops = false;
    let firstAtBytes: number | undefined;
    const attempt = (work: () => void): void => {
      const error = orError(work);
      if (!(error instanceof SqlError)) return;
      const failure = { kind: 'failed', error, line: this.line } as const;
      this.emit(failure);
      first ??= failure;
      firstAtBytes ??= this.bytes;
      stops ||= !(error instanceof StoreError) || this.bytes - firstAtBytes > MAX_BYTES_READ_ON;
    };
    attempt(() => {
      for (const group of groups) {
        const visitAll = (): void => group.forEach((row) => attempt(() => visit(row)));
        if (group.length > 1) this.within({ kind }, visitAll);
        else visitAll();
        if (stops) return;
      }
    });
    if (first === undefined) return;
    this.line = first.line;
    // A plain error, since an outer load must not read on past it as it does past a `StoreError`.
    throw new SqlError(first.error.condition);
  }
}

/** A row that may be in memory only because the event refers to it. */
function rowKeptBy(event: Event): Row {
  if (event.kind === 'failed') return event.error instanceof StoreError ? event.error.row : [];
  return 'environment' in event ? event.environment.newRow : [];
}

/** The events of these kinds at any depth, in the order in which they began. */
export function eventsOf<K extends Event['kind']>(
  events: readonly Event[],
  ...kinds: K[]
): EventOf<K>[] {
  const found: EventOf<K>[] = [];
  const wanted: readonly string[] = kinds;
  const isWanted = (event: Event): event is EventOf<K> => wanted.includes(event.kind);
  const search = (event: Event): void => {
    if (isWanted(event)) found.push(event);
    if ('events' in event) event.events.forEach(search);
  };
  events.forEach(search);
  return found;
}

/** The rows that came as far as being stored, whether or not that succeeded. */
export function rowsToStore(events: readonly Event[]): { leaf: Table; row: Row }[] {
  const refused = eventsOf(events, 'failed').flatMap(({ error }) =>
    error instanceof StoreError ? [error] : [],
  );
  return [...eventsOf(events, 'stored'), ...refused].filter(({ leaf }) => !leaf.foreign);
}
