import { type Catalog, type Table, columnNamed, tableNamed } from '../binder/catalog.js';
import { Unsupported } from '../errors.js';
import {
  FEATURE_TABLE,
  type Feature,
  type Profile,
  needsAny,
  typesWithout,
  withheld,
} from '../features.js';
import type { Operation, OperationOf, TraceStatement as Statement } from '../language/operation.js';
import type { Outcome } from '../language/outcome.js';
import type { Settings } from '../language/settings.js';
import { type TypeName, parseText } from '../values/type.js';
import type { Row, Value } from '../values/value.js';
import { Dice } from './dice.js';
import { withRequiredColumns } from './required-columns.js';
import { column, item, selectFrom } from './syntax.js';

/** Values for the columns that a partition key reads, and the key that they give. */
export interface KeySample {
  readonly columns: ReadonlyMap<string, Value>;
  readonly key: readonly Value[];
}

/** Tells the generator what state its statements have led to. The model is one. */
export interface Oracle {
  readonly catalog: Catalog;
  readonly status: 'idle' | 'open' | 'failed';
  readonly savepoints: readonly string[];
  fork(): Oracle;
  execute(statement: Statement): {
    outcome: Outcome;
    hazard?: string | undefined;
    counts?: () => number;
  };
  crash(): void;
}

const AWKWARD_NAMES = [
  'Up',
  'a b',
  'select',
  'ž',
  "it's",
  'q"',
  '$$',
  'b\\',
  '-- @crash',
  '<i>',
  ':v',
];
const ATTEMPTS = 4;
/** A table that is loaded from itself again and again would otherwise grow without end. */
const MAX_LOAD_ROWS = 5000;
/** A load that counts its table for each row takes quadratic time. So many counts still pass a full batch. */
const MAX_COUNTS = 1500;

/** Class 42 blames the statement itself, such as its names or types, whatever the rows. */
function isBadStatement(outcome: Outcome): boolean {
  return outcome.kind === 'error' && outcome.sqlstate.startsWith('42');
}

/** A trace being written. */
export class Draft {
  readonly operations: Operation[] = [];
  /** The stream of the current move. */
  dice: Dice = new Dice('');
  /** Keys that generated rows have taken, so that later rows can avoid them. */
  readonly usedKeys = new Set<string>();
  /** Tables that exist for triggers and foreign tables to write to. Other moves mostly leave them alone. */
  readonly auxiliary = new Set<string>();
  /** For each table that is partitioned by an expression. */
  readonly keyPools = new Map<string, readonly KeySample[]>();
  /** The hazard of each statement that was left out for having no one right answer. */
  readonly hazardsMet: string[] = [];
  readonly withheld: readonly Feature[];
  /** Those that the target has. */
  readonly types: readonly TypeName[];
  private names = 0;

  constructor(
    private oracle: Oracle,
    readonly profile: Profile,
    readonly settings: Settings,
    private features: readonly Feature[],
    private readonly theme: readonly Feature[] = [],
  ) {
    this.withheld = withheld(profile);
    this.types = typesWithout(this.withheld);
  }

  get catalog(): Catalog {
    return this.oracle.catalog;
  }

  get status(): Oracle['status'] {
    return this.oracle.status;
  }

  get savepoints(): readonly string[] {
    return this.oracle.savepoints;
  }

  /** Whether the table exists, and statements are not just being refused. */
  isUsable(table: string): boolean {
    return this.status !== 'failed' && this.catalog.tables.has(table);
  }

  /** The table as it is now, which must exist. */
  named(table: string): Table {
    return tableNamed(this.catalog, table);
  }

  /** The values that these columns hold now, a row at a time. */
  valuesOf(table: Table, columns: readonly string[]): Row[] {
    const items = columns.map((name) => item(column(name)));
    const outcome = this.tryOut(selectFrom(table.name, ...items))?.outcome;
    return (outcome?.kind === 'rows' ? outcome.rows : []).map((row) =>
      row.map((text, at) =>
        text === null ? null : parseText(columnNamed(table, columns[at]!).type, text),
      ),
    );
  }

  has(feature: Feature): boolean {
    const isPart = FEATURE_TABLE[feature].partOf !== undefined;
    return !this.withheld.includes(feature) && (isPart || this.features.includes(feature));
  }

  /** For the rest of the trace. */
  enable(features: readonly Feature[]): void {
    this.features = [...this.features, ...features];
  }

  /** A weight for `Dice.oneOf` that is zero when the feature is off. */
  weight(feature: Feature, weight: number): number {
    return this.has(feature) ? weight * (this.isInFocus(feature) ? 3 : 1) : 0;
  }

  maybe(feature: Feature, probability: number): boolean {
    // A feature in focus gets two draws. Certainty would crowd out the rest, and never end a loop.
    const odds = this.isInFocus(feature) ? 1 - (1 - probability) ** 2 : probability;
    return this.has(feature) && this.dice.chance(odds);
  }

  freshName(prefix: string): string {
    const stem = this.maybe('awkwardNames', 0.2) ? this.dice.pick(AWKWARD_NAMES) : prefix;
    return `${stem}${++this.names}`;
  }

  /** A table that passes the test, favouring recent ones so that work piles up on them. */
  table(test = (table: Table): boolean => !table.view, rootShare = 0.75): Table | undefined {
    const withAuxiliary = this.dice.chance(0.1);
    const tables = [...this.catalog.tables.values()].filter(
      (table) => test(table) && (withAuxiliary || !this.auxiliary.has(table.name)),
    );
    const roots = tables.filter((table) => table.partitionOf === undefined);
    const pool = roots.length > 0 && this.dice.chance(rootShare) ? roots : tables;
    return this.dice.chance(0.4) ? pool.at(-1) : this.dice.pick(pool);
  }

  /** Draws again when a statement would fail, since a failed load exercises little. */
  addLikelyToSucceed(draw: () => Statement): boolean {
    const attempts = this.maybe('badRows', 0.1) ? 1 : ATTEMPTS;
    for (let left = attempts - 1; left >= 0; left--) {
      if (this.add(draw(), ({ kind }) => kind !== 'error' || left === 0)) return true;
    }
    return false;
  }

  /** For a step on the way to a load, which a failed transaction would not get to. */
  addIfRight(statement: Statement): boolean {
    return this.add(statement, ({ kind }) => kind !== 'error');
  }

  crash(crash: OperationOf<'crash'>): void {
    this.oracle.crash();
    this.operations.push(crash);
  }

  /** Adds the statement, unless it is outside the language, is beyond the target, or has no one right answer. */
  add(drawn: Statement, wanted: (outcome: Outcome) => boolean = () => true): boolean {
    const statement = withRequiredColumns(drawn, this.profile);
    if (needsAny(statement, this.withheld)) return false;
    const tried = this.tryOut(statement);
    if (tried === undefined) return false;
    const { outcome, hazard, counts, trial } = tried;
    if (hazard !== undefined) this.hazardsMet.push(hazard);
    if (hazard !== undefined || !wanted(outcome)) return false;
    if (isBadStatement(outcome) && this.withheld.includes('badStatements')) return false;
    if (outcome.kind === 'count' && outcome.count > MAX_LOAD_ROWS) return false;
    if ((counts?.() ?? 0) > MAX_COUNTS) return false;
    // A query can give a column a type that it nowhere names.
    const made = statement.kind === 'createTableAs' && trial.catalog.tables.get(statement.table);
    if (made && made.columns.some(({ type }) => !this.types.includes(type.name))) return false;
    this.oracle = trial;
    this.operations.push(statement);
    return true;
  }

  /** On a copy of the oracle. Gives nothing for a statement outside the language. */
  private tryOut(
    statement: Statement,
  ): (ReturnType<Oracle['execute']> & { trial: Oracle }) | undefined {
    const trial = this.oracle.fork();
    try {
      return { ...trial.execute(statement), trial };
    } catch (error) {
      if (error instanceof Unsupported) return undefined;
      throw error;
    }
  }

  private isInFocus(feature: Feature): boolean {
    return this.theme.includes(feature) || this.profile.focus?.includes(feature) === true;
  }
}
