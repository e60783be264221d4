/** Everything that a trace can do. Adding a kind here makes the compiler list what must follow. */
import * as t from 'io-ts';
import { Flag, Name, integer, list, nonEmpty, oneOf, record, variants } from './codec.js';
import { CopyData, CopyOptions } from './copy.js';
import { BoundDefinition, ColumnDefinition, Constraint, PartitionKey } from './definition.js';
import { Expression } from './expression.js';
import { Select } from './select.js';

const ValuesItem = t.union([oneOf('default'), Expression]);
export type ValuesItem = t.TypeOf<typeof ValuesItem>;

export const Operation = variants('operation', {
  createTable: record(
    { table: Name, columns: nonEmpty(ColumnDefinition), constraints: list(Constraint) },
    { partitionBy: PartitionKey },
  ),
  createPartition: record({ table: Name, parent: Name, bound: BoundDefinition }),
  truncate: record({ tables: nonEmpty(Name) }),

  insertValues: record(
    { table: Name, rows: nonEmpty(nonEmpty(ValuesItem)) },
    { columns: nonEmpty(Name) },
  ),
  insertSelect: record({ table: Name, query: Select }, { columns: nonEmpty(Name) }),
  copy: record({ table: Name, options: CopyOptions, data: CopyData }, { columns: nonEmpty(Name) }),
  createTableAs: record({ table: Name, query: Select }, { columns: nonEmpty(Name) }),

  select: record({ query: Select }),
  checkpoint: record({}),

  begin: record({}),
  commit: record({}),
  rollback: record({}),

  /** `diskSeed` picks which unsynced writes a simulated disk keeps. Without it, it keeps none. */
  crash: record({}, { diskSeed: integer(0, 2 ** 32 - 1) }),
  /** psql's `\timing`, which only `eval` acts on. */
  timing: record({}, { on: Flag }),
});
export type Operation = t.TypeOf<typeof Operation>;

export type OperationOf<K extends Operation['kind']> = Extract<Operation, { kind: K }>;

/** An operation that a database executes and answers with an outcome. */
export type Statement = Exclude<Operation, { kind: 'crash' | 'timing' }>;

export type TransactionControl = OperationOf<'begin' | 'commit' | 'rollback'>;

/** A statement that the binder turns into a plan. */
export type Command = Exclude<Statement, TransactionControl>;

export function isStatement(operation: Operation): operation is Statement {
  return operation.kind !== 'crash' && operation.kind !== 'timing';
}
