import type { Node, TransactionStmt } from 'libpg-query';
import type { TraceStatement } from '../../language/operation.js';
import { constructOf } from './constructs.js';
import { open, refuse } from './nodes.js';

export function readTransaction(statement: TransactionStmt): TraceStatement {
  const name = statement.savepoint_name ?? '';
  switch (statement.kind) {
    case 'TRANS_STMT_BEGIN':
    case 'TRANS_STMT_START':
      return readBegin(statement.options ?? []);
    case 'TRANS_STMT_COMMIT':
      return { kind: 'commit' };
    case 'TRANS_STMT_ROLLBACK':
      return { kind: 'rollback' };
    case 'TRANS_STMT_SAVEPOINT':
      return { kind: 'savepoint', name };
    case 'TRANS_STMT_RELEASE':
      return { kind: 'release', name };
    case 'TRANS_STMT_ROLLBACK_TO':
      return { kind: 'rollbackTo', name };
    default:
      return refuse(constructOf(statement.kind ?? ''));
  }
}

/** Of two modes that disagree, the later one holds. */
function readBegin(modes: readonly Node[]): TraceStatement {
  let repeatableRead = false;
  let readOnly = false;
  for (const node of modes) {
    const { defname, arg } = open(node, 'DefElem');
    const value = open(arg, 'A_Const');
    if (defname === 'transaction_isolation') {
      if (value.sval?.sval === 'serializable') refuse('SERIALIZABLE');
      repeatableRead = value.sval?.sval === 'repeatable read';
    } else if (defname === 'transaction_read_only') {
      readOnly = value.ival?.ival === 1;
    } else {
      refuse('DEFERRABLE');
    }
  }
  return {
    kind: 'begin',
    ...(repeatableRead && { repeatableRead }),
    ...(readOnly && { readOnly }),
  };
}
