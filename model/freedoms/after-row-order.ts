/**
 * Freedom: AFTER ROW order.
 *
 * A batching engine queues a row's AFTER triggers when it flushes the row's partition, so the
 * partitions may interleave in any way. Within a partition the order is the input's, and each row
 * fires once. The order shows when the triggers write to a log with a serial column: the runner then
 * reads the log, and the model checks and adopts what it holds.
 */
import { type Table, liveColumns, positionOf } from '../../traces/binder/catalog.js';
import type { TextRow } from '../../traces/language/outcome.js';
import type { Row } from '../../traces/values/value.js';
import { textRow } from '../answer.js';

/** A row that an AFTER ROW trigger stored. */
export interface Entry {
  readonly firedOn: string;
  readonly table: Table;
  readonly row: Row;
}

export interface OrderLog {
  readonly table: Table;
  readonly serial: string;
  /** In the order in which one row at a time stores them. */
  readonly entries: readonly Entry[];
  /** The partition that each entry came from, by its content. */
  readonly sources: ReadonlyMap<string, string>;
}

/** Splits a row of the log, as SELECT * shows it, into its serial and the rest. */
function split(table: Table, serial: string, row: TextRow): [serial: string, content: string] {
  const at = liveColumns(table).findIndex(({ name }) => name === serial);
  return [String(row[at]), JSON.stringify(row.toSpliced(at, 1))];
}

/**
 * The log that these entries form, if they form one: a plain table in which they took consecutive
 * serials and nothing else tells of their order. Entries of different partitions must differ.
 */
export function orderLogOf(entries: readonly Entry[], draws: number): OrderLog | undefined {
  const table = entries[0]?.table;
  const serial = table?.columns.find((column) => column.sequence !== undefined)?.name;
  if (table === undefined || serial === undefined || draws !== entries.length) return undefined;
  const hasRules =
    table.partitionOf ||
    table.triggers.length + table.checks.length > 0 ||
    table.columns.some((column) => column.generated);
  if (hasRules || entries.some((entry) => entry.table !== table)) return undefined;

  const parts = entries.map(({ row }) => split(table, serial, textRow(table, row)));
  const sources = new Map(parts.map(([, content], at) => [content, entries[at]!.firedOn]));
  const isTelling = parts.every(
    ([id, content], at) =>
      Number(id) === Number(parts[0]![0]) + at && sources.get(content) === entries[at]!.firedOn,
  );
  return isTelling ? { table, serial, entries, sources } : undefined;
}

/**
 * The entries, renumbered to interleave the partitions as `observed` does. Only the choice of
 * partition is taken from it, so a reordering within one still differs from the result.
 */
export function interleavedAs(log: OrderLog, observed: readonly TextRow[]): Row[] {
  const { table, serial, entries, sources } = log;
  const turns = new Map<string, string>();
  for (const [id, content] of observed.map((row) => split(table, serial, row))) {
    if (sources.has(content)) turns.set(id, sources.get(content)!);
  }
  const queues = new Map<string | undefined, Row[]>(entries.map(({ firedOn }) => [firedOn, []]));
  for (const { firedOn, row } of entries.toReversed()) queues.get(firedOn)!.push(row);
  const at = positionOf(table, serial);
  const rows = entries.map(({ row }) =>
    queues
      .get(turns.get(String(row[at])))
      ?.pop()
      ?.with(at, row[at]!),
  );
  return rows.every((row) => row !== undefined) ? rows : entries.map(({ row }) => row);
}
