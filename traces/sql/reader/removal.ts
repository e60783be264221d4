/** The statements that take rows out of a table, or reclaim their space. */
import type { DeleteStmt, TruncateStmt, VacuumStmt } from 'libpg-query';
import type { TraceStatement } from '../../language/operation.js';
import { readExpression } from './expression.js';
import { open, readTableName, refuse } from './nodes.js';
import { isOn, optionsOf } from './options.js';
import { ignore } from './watch.js';

export function readTruncate(truncate: TruncateStmt): TraceStatement {
  // CASCADE follows foreign keys, and the language has none.
  ignore(truncate.behavior);
  const tables = (truncate.relations ?? []).map((node) => readTableName(open(node, 'RangeVar')));
  return { kind: 'truncate', tables };
}

export function readDelete(statement: DeleteStmt): TraceStatement {
  const table = readTableName(statement.relation);
  const where = statement.whereClause && readExpression(statement.whereClause);
  return { kind: 'delete', table, ...(where && { where }) };
}

export function readVacuum(vacuum: VacuumStmt): TraceStatement {
  if (!vacuum.is_vacuumcmd) refuse('ANALYZE');
  let freeze = false;
  for (const [name, option] of optionsOf(vacuum.options)) {
    if (name !== 'freeze') refuse(`VACUUM with ${name.toUpperCase()}`);
    freeze = isOn('VACUUM', option);
  }
  const tables = (vacuum.rels ?? []).map((node) => {
    return readTableName(open(node, 'VacuumRelation').relation);
  });
  return { kind: 'vacuum', tables, ...(freeze && { freeze }) };
}
