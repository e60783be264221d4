import type {
  BoundDefinition,
  ColumnDefinition,
  Constraint,
  RangeLimit,
} from '../../language/definition.js';
import type { OperationOf } from '../../language/operation.js';
import { nameToSql, namesToSql } from '../quote.js';
import { defaultToSql, expressionToSql, typeToSql } from './expression.js';

export function createTableToSql(create: OperationOf<'createTable'>): string {
  const parts = [...create.columns.map(columnToSql), ...create.constraints.map(constraintToSql)];
  const sql = `CREATE TABLE ${nameToSql(create.table)} (${parts.join(', ')})`;
  if (create.partitionBy === undefined) return sql;
  const { strategy, columns } = create.partitionBy;
  return `${sql} PARTITION BY ${strategy.toUpperCase()} (${namesToSql(columns)})`;
}

export function createPartitionToSql(create: OperationOf<'createPartition'>): string {
  const { table, parent, bound } = create;
  return `CREATE TABLE ${nameToSql(table)} PARTITION OF ${nameToSql(parent)} ${boundToSql(bound)}`;
}

function columnToSql(column: ColumnDefinition): string {
  let sql = `${nameToSql(column.name)} ${typeToSql(column.type)}`;
  if (column.notNull) sql += ' NOT NULL';
  if (column.default) sql += ` DEFAULT ${defaultToSql(column.default)}`;
  return sql;
}

function constraintToSql(constraint: Constraint): string {
  const name = constraint.name === undefined ? '' : `CONSTRAINT ${nameToSql(constraint.name)} `;
  switch (constraint.kind) {
    case 'check':
      return `${name}CHECK (${expressionToSql(constraint.condition)})`;
    case 'unique':
      return `${name}UNIQUE (${namesToSql(constraint.columns)})`;
    case 'primaryKey':
      return `${name}PRIMARY KEY (${namesToSql(constraint.columns)})`;
  }
}

function boundToSql(bound: BoundDefinition): string {
  switch (bound.kind) {
    case 'default':
      return 'DEFAULT';
    case 'range':
      return `FOR VALUES FROM (${limitsToSql(bound.from)}) TO (${limitsToSql(bound.to)})`;
  }
}

function limitsToSql(limits: readonly RangeLimit[]): string {
  return limits
    .map((limit) => (typeof limit === 'string' ? limit.toUpperCase() : expressionToSql(limit)))
    .join(', ');
}
