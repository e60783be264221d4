import type { Alteration } from '../../language/definition.js';
import type { OperationOf } from '../../language/operation.js';
import { nameToSql } from '../quote.js';
import { clauses } from './clauses.js';
import { boundToSql, columnConstraintToSql, columnToSql, constraintToSql } from './definition.js';
import { expressionToSql } from './expression.js';

export function alterTableToSql({ table, actions, matview }: OperationOf<'alterTable'>): string {
  return `ALTER ${matview ? 'MATERIALIZED VIEW' : 'TABLE'} ${nameToSql(table)} ${actions.map(actionToSql).join(', ')}`;
}

export function attachToSql({ table, parent, bound }: OperationOf<'attachPartition'>): string {
  return `ALTER TABLE ${nameToSql(parent)} ATTACH PARTITION ${nameToSql(table)} ${boundToSql(bound)}`;
}

function actionToSql(action: Alteration): string {
  switch (action.kind) {
    case 'addColumn':
      return clauses(
        'ADD COLUMN',
        action.ifNotExists && 'IF NOT EXISTS',
        columnToSql(action.column),
        ...action.constraints.map(columnConstraintToSql),
      );
    case 'dropColumn':
      return clauses(
        'DROP COLUMN',
        action.ifExists && 'IF EXISTS',
        nameToSql(action.column),
        action.cascade && 'CASCADE',
      );
    case 'addConstraint':
      return `ADD ${constraintToSql(action.constraint)}`;
    case 'setDefault': {
      const change = action.value ? `SET DEFAULT ${expressionToSql(action.value)}` : 'DROP DEFAULT';
      return `ALTER COLUMN ${nameToSql(action.column)} ${change}`;
    }
    case 'setNotNull':
      return `ALTER COLUMN ${nameToSql(action.column)} SET NOT NULL`;
    case 'setStorage':
      return `ALTER COLUMN ${nameToSql(action.column)} SET STORAGE ${action.storage.toUpperCase()}`;
    case 'setFillfactor':
      return `SET (fillfactor = ${action.fillfactor})`;
  }
}
