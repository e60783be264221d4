import type * as pg from 'libpg-query';
import type {
  BoundDefinition,
  ColumnDefinition,
  Constraint,
  PartitionKey,
  RangeLimit,
} from '../../language/definition.js';
import type { Expression } from '../../language/expression.js';
import type { Statement } from '../../language/operation.js';
import { constructOf } from './constructs.js';
import { readExpression, readType } from './expression.js';
import { open, readTableName, readWords, refuse } from './nodes.js';
import { ignore } from './watch.js';

export function readCreateTable(create: pg.CreateStmt): Statement {
  const table = readTableName(create.relation);
  if (create.partbound) {
    const parent = readTableName(open(create.inhRelations?.[0], 'RangeVar'));
    return { kind: 'createPartition', table, parent, bound: readBound(create.partbound) };
  }
  const columns: ColumnDefinition[] = [];
  const constraints: Constraint[] = [];
  for (const element of create.tableElts ?? []) {
    if ('Constraint' in element) {
      constraints.push(readConstraint(element.Constraint, readWords(element.Constraint.keys)));
    } else {
      const read = readColumn(open(element, 'ColumnDef'));
      columns.push(read.column);
      constraints.push(...read.constraints);
    }
  }
  if (columns.length === 0) refuse('a table without columns of its own');
  const partitionBy = create.partspec && readPartitionKey(create.partspec);
  return { kind: 'createTable', table, columns, constraints, ...(partitionBy && { partitionBy }) };
}

export function readTruncate(truncate: pg.TruncateStmt): Statement {
  // CASCADE follows foreign keys, and the language has none.
  ignore(truncate.behavior);
  const tables = (truncate.relations ?? []).map((node) => readTableName(open(node, 'RangeVar')));
  return { kind: 'truncate', tables };
}

function readColumn(node: pg.ColumnDef): { column: ColumnDefinition; constraints: Constraint[] } {
  const name = node.colname ?? '';
  const type = readType(node.typeName);
  const constraints: Constraint[] = [];
  let notNull: boolean | undefined;
  let value: Expression | undefined;
  for (const each of node.constraints ?? []) {
    const constraint = open(each, 'Constraint');
    // PostgreSQL 15 keeps no name for NULL, NOT NULL or DEFAULT.
    ignore(constraint.conname);
    if (constraint.contype === 'CONSTR_DEFAULT') {
      if (value) refuse('a second DEFAULT on one column');
      value = readExpression(constraint.raw_expr);
    } else if (constraint.contype === 'CONSTR_NULL' || constraint.contype === 'CONSTR_NOTNULL') {
      const said = constraint.contype === 'CONSTR_NOTNULL';
      if (notNull === !said) refuse('NULL together with NOT NULL');
      notNull = said;
    } else {
      constraints.push(readConstraint(constraint, [name]));
    }
  }
  const column = { name, type, ...(notNull && { notNull }), ...(value && { default: value }) };
  return { column, constraints };
}

function readConstraint(constraint: pg.Constraint, columns: readonly string[]): Constraint {
  const name = constraint.conname && { name: constraint.conname };
  if (constraint.indexname) refuse('USING INDEX');
  switch (constraint.contype) {
    case 'CONSTR_CHECK':
      if (!constraint.is_enforced) refuse('NOT ENFORCED');
      return { kind: 'check', condition: readExpression(constraint.raw_expr), ...name };
    case 'CONSTR_UNIQUE':
      return { kind: 'unique', columns, ...name };
    case 'CONSTR_PRIMARY':
      return { kind: 'primaryKey', columns, ...name };
    default:
      return refuse(constructOf(constraint.contype ?? ''));
  }
}

function readPartitionKey({ strategy, partParams = [] }: pg.PartitionSpec): PartitionKey {
  if (strategy !== 'PARTITION_STRATEGY_RANGE') {
    refuse(`PARTITION BY ${strategy === 'PARTITION_STRATEGY_LIST' ? 'LIST' : 'HASH'}`);
  }
  const columns = partParams.map((node) => {
    return open(node, 'PartitionElem').name ?? refuse('an expression as a partition key');
  });
  return { strategy: 'range', columns };
}

function readBound(bound: pg.PartitionBoundSpec): BoundDefinition {
  if (bound.is_default) return { kind: 'default' };
  if (bound.strategy !== 'r') refuse(`FOR VALUES ${bound.strategy === 'l' ? 'IN' : 'WITH'}`);
  const { lowerdatums = [], upperdatums = [] } = bound;
  return { kind: 'range', from: lowerdatums.map(readLimit), to: upperdatums.map(readLimit) };
}

/** To the grammar, MINVALUE and MAXVALUE are column names. */
function readLimit(node: pg.Node): RangeLimit {
  const limit = readExpression(node);
  if (limit.kind !== 'column' || limit.qualifier !== undefined) return limit;
  return limit.name === 'minvalue' || limit.name === 'maxvalue' ? limit.name : limit;
}
