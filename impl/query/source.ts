/** Row sources, which a query or a load chains together. `scan.ts` has the one that reads a table. */
import { type Evaluator, compile } from '../../traces/expressions/compile.js';
import { type Environment, type Scalar, positionsRead } from '../../traces/expressions/scalar.js';
import { limitBytes } from '../../traces/limits.js';
import { type Int, type Row, type Value, canonicalInt } from '../../traces/values/value.js';
import type { Attribute } from '../tuple/attribute.js';
import type { TupleRun } from '../tuple/run.js';
import { Slots } from '../tuple/slots.js';

/**
 * Rows that come a piece at a time, such as a chunk of COPY data or a heap page. Pieces are read in
 * `refill`, so a loop over `next` does I/O only for a toasted value, a count or a sequence.
 *
 *   while (source.refill()) while (source.next()) use(source.row);
 */
export interface RowSource {
  readonly row: Slots;
  /** Moves to the first piece, or on from one that `next` has used up. False at the end. */
  refill(): boolean;
  /** Puts the piece's next row in `row`. False when it has no more. */
  next(): boolean;
  /**
   * A short cut for some of the piece's next rows, or for none. It adds their tuples while the run is
   * under `runBytes`. The `attributes` are those of the row's first columns.
   */
  appendTuples?(attributes: readonly Attribute[], run: TupleRun, runBytes: number): void;
}

export function forEachRow(source: RowSource, visit: () => void): void {
  while (source.refill()) while (source.next()) visit();
}

export function forEachDecoded(source: RowSource, visit: (reusedRow: Row) => void): void {
  const { row } = source;
  const stored = row.storedAmong([...row.values.keys()]);
  forEachRow(source, () => {
    row.decode(stored);
    visit(row.values);
  });
}

/** Rows that exist as values. A generator is not advanced before its row is asked for. */
export class ListedRows implements RowSource {
  readonly row: Slots;
  private readonly rows: Iterator<Row>;
  private finished = false;

  constructor(width: number, rows: Iterable<Row>) {
    this.row = Slots.ofValues(width);
    this.rows = rows[Symbol.iterator]();
  }

  refill(): boolean {
    return !this.finished;
  }

  next(): boolean {
    const result = this.rows.next();
    if (result.done === true) {
      this.finished = true;
      return false;
    }
    result.value.forEach((value, position) => (this.row.values[position] = value));
    return true;
  }
}

/** `generate_series` */
export function openSeries({
  start,
  stop,
  step,
}: Record<'start' | 'stop' | 'step', Int>): RowSource {
  return typeof start === 'number' && typeof stop === 'number' && typeof step === 'number'
    ? new NumberSeries(start, stop, step)
    : new ListedRows(1, bigSeries(BigInt(start), BigInt(stop), BigInt(step)));
}

class NumberSeries implements RowSource {
  readonly row = Slots.ofValues(1);

  constructor(
    private upcoming: number,
    private readonly stop: number,
    private readonly step: number,
  ) {}

  refill(): boolean {
    return this.step > 0 ? this.upcoming <= this.stop : this.upcoming >= this.stop;
  }

  next(): boolean {
    if (!this.refill()) return false;
    this.row.values[0] = this.upcoming;
    // A sum too large to be exact lies beyond `stop` however it is rounded.
    this.upcoming += this.step;
    return true;
  }
}

function* bigSeries(start: bigint, stop: bigint, step: bigint): Generator<Row> {
  for (let value = start; step > 0n ? value <= stop : value >= stop; value += step) {
    yield [canonicalInt(value)];
  }
}

/** WHERE */
export class Filter implements RowSource {
  readonly row: Slots;
  private readonly decoded: readonly number[];
  private readonly test: Evaluator;

  constructor(
    private readonly input: RowSource,
    condition: Scalar,
    private readonly environment: Environment,
  ) {
    this.row = input.row;
    this.decoded = input.row.storedAmong(positionsRead([condition]));
    this.test = compile(condition);
  }

  refill(): boolean {
    return this.input.refill();
  }

  next(): boolean {
    while (this.input.next()) {
      this.row.decode(this.decoded);
      if (this.test(this.row.values, this.environment) === true) return true;
    }
    return false;
  }
}

/** LIMIT. The input is not asked for a row beyond it. */
export class Limit implements RowSource {
  readonly row: Slots;

  constructor(
    private readonly input: RowSource,
    private rowsLeft: number,
  ) {
    this.row = input.row;
  }

  refill(): boolean {
    return this.rowsLeft > 0 && this.input.refill();
  }

  next(): boolean {
    if (this.rowsLeft === 0 || !this.input.next()) return false;
    this.rowsLeft--;
    return true;
  }
}

/** Rows of the scalars' results. A scalar that is just a column passes it on without decoding it. */
export function project(
  input: RowSource,
  scalars: readonly Scalar[],
  environment: Environment,
): RowSource {
  const changesNothing =
    scalars.length === input.row.values.length &&
    scalars.every((scalar, i) => scalar.kind === 'column' && scalar.position === i);
  return changesNothing ? input : new Projection(input, scalars, environment);
}

const COMPUTED = -1;

class Projection implements RowSource {
  readonly row: Slots;
  /** For each output, the input position that it passes on, or `COMPUTED`. */
  private readonly origins: readonly number[];
  private readonly evaluators: readonly Evaluator[];
  private readonly decoded: readonly number[];
  private readonly keepsPlaces: boolean;

  constructor(
    private readonly input: RowSource,
    scalars: readonly Scalar[],
    private readonly environment: Environment,
  ) {
    this.origins = scalars.map((scalar) => (scalar.kind === 'column' ? scalar.position : COMPUTED));
    this.keepsPlaces = this.origins.every((from, at) => from === at);
    this.evaluators = scalars.map((scalar) => compile(scalar));
    const computed = scalars.filter((scalar) => scalar.kind !== 'column');
    this.decoded = input.row.storedAmong(positionsRead(computed));
    this.row = new Slots(
      this.origins.map((from) => (from === COMPUTED ? undefined : input.row.storedTypes[from])),
    );
  }

  refill(): boolean {
    return this.input.refill();
  }

  appendTuples(attributes: readonly Attribute[], run: TupleRun, runBytes: number): void {
    if (this.keepsPlaces) this.input.appendTuples?.(attributes, run, runBytes);
  }

  next(): boolean {
    if (!this.input.next()) return false;
    const { row, origins } = this;
    const source = this.input.row;
    source.decode(this.decoded);
    row.follow(source);
    for (let i = 0; i < origins.length; i++) {
      const from = origins[i]!;
      if (from === COMPUTED) {
        row.values[i] = this.evaluators[i]!(source.values, this.environment);
      } else {
        row.pass(i, source, from);
      }
    }
    return true;
  }
}

const ROW_BYTES = 32;
const VALUE_BYTES = 8;

/** Weighs the rows that stay in memory until their statement ends. */
export class HeldRows {
  private bytes = 0;

  constructor(private readonly holder: string) {}

  add(row: readonly Value[]): void {
    this.bytes += ROW_BYTES + VALUE_BYTES * row.length;
    for (const value of row) if (typeof value === 'string') this.bytes += value.length;
    limitBytes(this.bytes, this.holder);
  }
}
