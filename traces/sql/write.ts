/** Traces as SQL that PostgreSQL 10 to 19 accept. `read.ts` turns it back into the same trace. */
import type { Operation, Statement } from '../language/operation.js';
import type { Trace } from '../language/trace.js';
import { namesToSql } from './quote.js';
import { copyToScript } from './writer/copy-script.js';
import { createPartitionToSql, createTableToSql } from './writer/definition.js';
import { copyToSql, targetToSql, valuesToSql } from './writer/load.js';
import { selectToSql } from './writer/select.js';

export { copyToSql };

/** A script for psql. */
export function traceToSql(trace: Trace): string {
  const settings = Object.entries(trace.settings).filter(([, value]) => value !== undefined);
  return [
    `-- @version ${trace.version}`,
    ...settings.map(([name, value]) => `-- @set ${name}=${value}`),
    ...trace.operations.map(operationToSql),
    '',
  ].join('\n');
}

/** One operation's lines in a script, without a final newline. */
export function operationToSql(operation: Operation): string {
  switch (operation.kind) {
    case 'crash':
      return `-- @crash${operation.diskSeed === undefined ? '' : ` diskSeed=${operation.diskSeed}`}`;
    case 'timing':
      return `\\timing ${operation.on ? 'on' : 'off'}`;
    case 'copy':
      return copyToScript(operation);
    default:
      return `${statementToSql(operation)};`;
  }
}

/** What a client sends to a server: no semicolon, and a COPY's data goes separately. */
export function statementToSql(statement: Statement): string {
  switch (statement.kind) {
    case 'createTable':
      return createTableToSql(statement);
    case 'createPartition':
      return createPartitionToSql(statement);
    case 'truncate':
      return `TRUNCATE ${namesToSql(statement.tables)}`;
    case 'insertValues':
      return `INSERT INTO ${targetToSql(statement)} ${valuesToSql(statement.rows)}`;
    case 'insertSelect':
      return `INSERT INTO ${targetToSql(statement)} ${selectToSql(statement.query)}`;
    case 'copy':
      return copyToSql(statement, 'STDIN');
    case 'createTableAs':
      return `CREATE TABLE ${targetToSql(statement)} AS ${selectToSql(statement.query)}`;
    case 'select':
      return selectToSql(statement.query);
    case 'checkpoint':
    case 'begin':
    case 'commit':
    case 'rollback':
      return statement.kind.toUpperCase();
  }
}
