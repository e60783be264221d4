import type {
  BoundDefinition,
  ColumnDefinition,
  ColumnOptions,
  Constraint,
  PartitionKey,
  RangeLimit,
} from '../../language/definition.js';
import type { OperationOf } from '../../language/operation.js';
import { nameToSql, namesToSql } from '../quote.js';
import { SERIALS } from '../serial.js';
import { clauses } from './clauses.js';
import { defaultToSql, expressionToSql, typeToSql } from './expression.js';
import { targetToSql } from './load.js';
import { selectToSql } from './select.js';

type NewTable = OperationOf<'createTable' | 'createPartition' | 'createTableAs'>;

export function createTableToSql(create: OperationOf<'createTable'>): string {
  const parts = [...create.columns.map(columnToSql), ...create.constraints.map(constraintToSql)];
  return clauses(
    createToSql(create, 'TABLE'),
    `${nameToSql(create.table)} (${parts.join(', ')})`,
    create.partitionBy && partitionKeyToSql(create.partitionBy),
    storageToSql(create),
  );
}

export function createPartitionToSql(create: OperationOf<'createPartition'>): string {
  const { table, parent, columns = [], constraints = [] } = create;
  const parts = [
    ...columns.map((column) => clauses(nameToSql(column.name), optionsToSql(column))),
    ...constraints.map(constraintToSql),
  ];
  return clauses(
    createToSql(create, 'TABLE'),
    `${nameToSql(table)} PARTITION OF ${nameToSql(parent)}`,
    parts.length > 0 && `(${parts.join(', ')})`,
    boundToSql(create.bound),
    create.partitionBy && partitionKeyToSql(create.partitionBy),
    storageToSql(create),
  );
}

export function createTableAsToSql(create: OperationOf<'createTableAs'>): string {
  if (create.form === 'selectInto') {
    const into = clauses('INTO', create.unlogged && 'UNLOGGED', nameToSql(create.table));
    return selectToSql(create.query, into);
  }
  return clauses(
    createToSql(create, create.form === 'matview' ? 'MATERIALIZED VIEW' : 'TABLE'),
    targetToSql(create),
    storageToSql(create),
    `AS ${selectToSql(create.query)}`,
    create.noData && 'WITH NO DATA',
  );
}

function createToSql({ unlogged, ifNotExists }: NewTable, object: string): string {
  return clauses('CREATE', unlogged && 'UNLOGGED', object, ifNotExists && 'IF NOT EXISTS');
}

function storageToSql({ fillfactor }: NewTable): string {
  return fillfactor === undefined ? '' : `WITH (fillfactor = ${fillfactor})`;
}

function partitionKeyToSql({ strategy, columns }: PartitionKey): string {
  return `PARTITION BY ${strategy.toUpperCase()} (${namesToSql(columns)})`;
}

export function columnToSql(column: ColumnDefinition): string {
  const serial = column.serial && [...SERIALS].find(([, type]) => type === column.type.name)?.[0];
  return clauses(
    nameToSql(column.name),
    serial ?? typeToSql(column.type),
    column.collated && 'COLLATE "C"',
    optionsToSql(column),
    column.generated && `GENERATED ALWAYS AS (${expressionToSql(column.generated)}) STORED`,
  );
}

function optionsToSql(column: ColumnOptions): string {
  const value = column.default && `DEFAULT ${defaultToSql(column.default)}`;
  return clauses(column.notNull && 'NOT NULL', value);
}

export function constraintToSql(constraint: Constraint): string {
  const columns = constraint.kind !== 'check' && `(${namesToSql(constraint.columns)})`;
  return clauses(columnConstraintToSql(constraint), columns);
}

/** A constraint as it stands on a column, where a key names no columns. */
export function columnConstraintToSql(constraint: Constraint): string {
  const name = constraint.name === undefined ? '' : `CONSTRAINT ${nameToSql(constraint.name)} `;
  switch (constraint.kind) {
    case 'check':
      return `${name}CHECK (${expressionToSql(constraint.condition)})`;
    case 'unique':
      return `${name}UNIQUE`;
    case 'primaryKey':
      return `${name}PRIMARY KEY`;
  }
}

export function boundToSql(bound: BoundDefinition): string {
  switch (bound.kind) {
    case 'default':
      return 'DEFAULT';
    case 'range':
      return `FOR VALUES FROM (${limitsToSql(bound.from)}) TO (${limitsToSql(bound.to)})`;
    case 'list':
      return `FOR VALUES IN (${limitsToSql(bound.values)})`;
    case 'hash':
      return `FOR VALUES WITH (MODULUS ${bound.modulus}, REMAINDER ${bound.remainder})`;
  }
}

function limitsToSql(limits: readonly RangeLimit[]): string {
  return limits
    .map((limit) => (typeof limit === 'string' ? limit.toUpperCase() : expressionToSql(limit)))
    .join(', ');
}
