/** The model's answer to a statement, and which observed outcomes agree with it. */
import type { Table } from '../traces/binder/catalog.js';
import type { SqlError } from '../traces/errors.js';
import type { Outcome, TextRow } from '../traces/language/outcome.js';
import { printValue } from '../traces/values/text-form.js';
import type { Row } from '../traces/values/value.js';

export interface Answer {
  /** What one row at a time gives. */
  readonly outcome: Outcome;
  /** For rows: the length of each stretch within which any order is right. */
  readonly ties?: readonly number[];
  /** The errors behind the outcome and its rivals. */
  readonly errors?: readonly SqlError[];
  /** Errors that a freedom allows in place of the outcome. */
  readonly rivals?: readonly { readonly sqlstate: string; readonly freedom: Freedom }[];
}

export const FREEDOMS = [
  'which error wins',
  'sequence position',
  'AFTER ROW order',
  'row too big',
  'unacknowledged commit',
] as const;
export type Freedom = (typeof FREEDOMS)[number];

/** `least` is the lowest answer allowed, where a freedom allows any from there on. */
export type Verdict =
  | { readonly agrees: true; readonly freedom?: Freedom }
  | { readonly agrees: false; readonly least?: Outcome };

export function failure(error: SqlError): Answer {
  return { outcome: { kind: 'error', sqlstate: error.sqlstate }, errors: [error] };
}

export function judge({ outcome, ties = [], rivals = [] }: Answer, observed: Outcome): Verdict {
  if (outcome.kind === 'rows' && observed.kind === 'rows') {
    return { agrees: sameRows(outcome.rows, observed.rows, ties) };
  }
  if (spell(outcome) === spell(observed)) return { agrees: true };
  const rival = rivals.find(
    ({ sqlstate }) => observed.kind === 'error' && observed.sqlstate === sqlstate,
  );
  return rival ? { agrees: true, freedom: rival.freedom } : { agrees: false };
}

/** A stored row as SELECT * shows it. */
export function textRow(table: Table, row: Row): TextRow {
  return table.columns.flatMap(({ type, dropped }, at) =>
    dropped ? [] : [printValue(type, row[at]!)],
  );
}

function spell(outcome: Outcome): string {
  if (outcome.kind === 'error') return `error ${outcome.sqlstate}`;
  return outcome.kind === 'count' ? `count ${outcome.count}` : outcome.kind;
}

function sameRows(
  expected: readonly TextRow[],
  observed: readonly TextRow[],
  ties: readonly number[],
): boolean {
  if (expected.length !== observed.length) return false;
  // Most answers come in the model's own order, which spares the sorting.
  if (expected.every((row, at) => sameRow(row, observed[at]!))) return true;
  let end = 0;
  return ties.every((length) => {
    end += length;
    const [a, b] = [expected, observed].map((rows) =>
      rows
        .slice(end - length, end)
        .map((row) => JSON.stringify(row))
        .sort(),
    );
    return a!.every((row, at) => row === b![at]);
  });
}

function sameRow(a: TextRow, b: TextRow): boolean {
  return a.length === b.length && a.every((value, at) => value === b[at]);
}
