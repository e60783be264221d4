/**
 * The binder resolves a statement's names and types against a catalog. In any state it gives a
 * plan, throws the SqlError that PostgreSQL raises before touching a row, or throws Unsupported.
 * Where a lock or a scan may fail before such an error, the plan ends in a `fail` step instead.
 */
import { SqlError, Unsupported, orError } from '../errors.js';
import { fold, openSubqueries } from '../expressions/fold.js';
import { type Query, partsOfAll, seesOwnRows } from '../expressions/scalar.js';
import { type Command, type OperationOf, type Statement, isWriter } from '../language/operation.js';
import { relationsIn } from '../language/names.js';
import type { Select } from '../language/select.js';
import { type Released, has } from '../releases.js';
import { alterTable } from './alter-table.js';
import { checkBoundSyntax } from './bounds.js';
import {
  type Catalog,
  type Table,
  ancestorsOf,
  backingOf,
  familyOf,
  hasStorage,
  isPlainView,
  tablesReadBy,
} from './catalog.js';
import { Change } from './change.js';
import { printable, toCondition } from './coerce.js';
import { bindCopy } from './copy.js';
import { createTableAs, createView, refresh } from './create-as.js';
import { createDomain, createSequence } from './create-object.js';
import { createTable } from './create-table.js';
import { bindSetConstraints } from './deferral.js';
import { drop } from './drop.js';
import { bindExpression } from './expression.js';
import { afterPlanning } from './fold-query.js';
import { checkForeignKeys, keysReferencing, linkedTo } from './foreign-keys.js';
import { checkBackings } from './foreign.js';
import { createIndex } from './indexes.js';
import { bindInsert } from './load.js';
import { indexOwner, openTable } from './names.js';
import { attachPartition, createPartition, detachPartition } from './partitions.js';
import type { LoadRules, Plan, Step } from './plan.js';
import { analyseQuery } from './query.js';
import { bindFrom, statementScope } from './statement-scope.js';
import { createFunction, createTrigger, dropTrigger } from './triggers.js';
import { analyze, cluster, comment, reindex, vacuum } from './upkeep.js';

export function bind(catalog: Catalog, command: Command, rules: LoadRules): Plan {
  const only = (...steps: Step[]): Plan => ({ catalog, steps });
  const define = <C>(definer: (change: Change, command: C) => void, narrowed: C): Plan => {
    const change = new Change(catalog);
    const error = orError(() => definer(change, narrowed));
    if (!KEEP_KEYS_READABLE.includes(command.kind))
      change.lockFirst(linkedByKeys(catalog, command));
    if (error instanceof SqlError) return change.planUpTo(error);
    checkBackings(catalog, change.catalog);
    checkForeignKeys(catalog, change.catalog);
    return change.plan();
  };
  switch (command.kind) {
    case 'createTable':
      return define(createTable, command);
    case 'createPartition':
      return define(createPartition, command);
    case 'attachPartition':
      return define(attachPartition, command);
    case 'detachPartition':
      return define(detachPartition, command);
    case 'alterTable':
      return define(alterTable, command);
    case 'createIndex':
      return define(createIndex, command);
    case 'createView':
      return define(createView, command);
    case 'createDomain':
      return define(createDomain, command);
    case 'createSequence':
      return define(createSequence, command);
    case 'setConstraints':
      return only(bindSetConstraints(catalog, command));
    case 'createFunction':
      return define(createFunction, command);
    case 'createTrigger':
      return define(createTrigger, command);
    case 'dropTrigger':
      return define(dropTrigger, command);
    case 'drop':
      return define(drop, command);
    case 'createTableAs':
      return define(createTableAs, command);
    case 'refresh':
      return define(refresh, command);
    case 'truncate':
      return define(truncate, command);
    case 'insertValues':
    case 'insertSelect':
      return only(bindInsert({ catalog, rules }, command));
    case 'copy':
      return only(bindCopy({ catalog, rules }, command));
    case 'delete':
      return only(bindDelete(catalog, command));
    case 'select':
      return only(...bindRead(catalog, command.query));
    case 'vacuum':
      return define(vacuum, command);
    case 'analyze':
      return define(analyze, command);
    case 'reindex':
      return define(reindex, command);
    case 'cluster':
      return define(cluster, command);
    case 'comment':
      return define(comment, command);
    case 'readSequence':
    case 'checkpoint':
      return only(command);
  }
}

const KEEP_KEYS_READABLE = [
  'truncate',
  'vacuum',
  'analyze',
  'comment',
  'createTableAs',
  'createView',
  'createFunction',
  'refresh',
];

/** Which tables at the other end of a foreign key DDL locks, to drop its triggers, differs by minor release. */
function linkedByKeys(catalog: Catalog, command: Command): Table[] {
  const named = relationsIn(command).flatMap(
    (name) => catalog.tables.get(name) ?? indexOwner(catalog, name) ?? [],
  );
  return named.flatMap((table) => linkedTo(catalog, table));
}

function truncate(change: Change, { tables, cascade }: OperationOf<'truncate'>): void {
  const family = tables.flatMap((name) => {
    const table = openTable(change.catalog, name);
    if (!has(table, 'truncateChecksKindBeforeLock')) change.lock([table]);
    if (table.view) throw new SqlError('wrongObjectType');
    if (change.family(name).some(({ foreign }) => foreign))
      throw new Unsupported('TRUNCATE of a foreign table');
    change.lock(change.family(name));
    return change.family(name);
  });
  const emptied = new Set(family);
  for (const table of emptied) {
    for (const { holder } of keysReferencing(change.catalog, table)) {
      if (emptied.has(holder)) continue;
      if (!cascade) throw new SqlError('featureNotSupported');
      change.lock([holder]);
      emptied.add(holder);
    }
  }
  for (const table of emptied)
    if (hasStorage(table)) change.steps.push({ kind: 'newStorage', table });
}

export interface SessionState extends Released {
  readonly connection: number;
  readonly inTransaction: boolean;
  readonly readOnly: boolean;
}

const READING = ['select', 'readSequence', 'begin', 'commit', 'rollback', 'connection'];

/** Throws Unsupported for a statement that the language leaves out in this state of the session. */
export function checkSession(statement: Statement, session: SessionState): void {
  if ('bound' in statement) checkBoundSyntax(session, statement.bound);
  const isUpkeep = statement.kind === 'vacuum' || statement.kind === 'analyze';
  if (isUpkeep && statement.tables.length > 1 && !has(session, 'upkeepOfSeveralTables'))
    throw new Unsupported('before release 11, VACUUM or ANALYZE of several tables');
  // A server only warns of these.
  const needsBlock = statement.kind === 'setConstraints' || statement.kind === 'prepareTransaction';
  if (needsBlock && !session.inTransaction)
    throw new Unsupported('SET CONSTRAINTS or PREPARE TRANSACTION outside a transaction');
  if ((!isWriter(session.connection) || session.readOnly) && !READING.includes(statement.kind)) {
    throw new Unsupported(
      'anything but SELECT on a further connection or in a READ ONLY transaction',
    );
  }
  const setsMode = statement.kind === 'begin' && (statement.repeatableRead || statement.readOnly);
  if (setsMode && session.inTransaction)
    throw new Unsupported('changing the mode of an open transaction');
}

function bindDelete(catalog: Catalog, statement: OperationOf<'delete'>): Step {
  const table = openTable(catalog, statement.table);
  if (isPlainView(table)) throw new Unsupported('DELETE from a view');
  const from = { kind: 'table', name: table.name } as const;
  const { scope } = bindFrom({ catalog }, from, statementScope({ catalog }));
  const where = statement.where && fold(toCondition(bindExpression(statement.where, scope)));
  if (where && seesOwnRows(where)) throw new Unsupported("a volatile function in DELETE's WHERE");
  afterPlanning(where, () => {
    if (where) openSubqueries([where]);
    if (table.view) throw new SqlError('wrongObjectType');
  });
  return { kind: 'delete', table, ...(where && { where }) };
}

/** A SELECT whose rows go to the client, and the locks that it takes. */
function bindRead(catalog: Catalog, select: Select): Step[] {
  const reads = new Set<string>();
  const named = select.from?.kind === 'table' ? [select.from.name] : [];
  const locks = (sure: readonly string[]): Step[] => {
    const others = [...reads].filter((name) => !sure.includes(name));
    const alsoPossible = [...reads].flatMap((name) => ancestorsOpened(catalog, name));
    return [
      { kind: 'lock', mode: 'read', tables: sure.filter((name) => catalog.tables.has(name)) },
      { kind: 'lock', mode: 'read', tables: others, unsure: true, alsoPossible },
    ];
  };
  try {
    const analysed = analyseQuery({ catalog, reads }, select);
    // The client takes values of any type.
    const query = analysed.plan(analysed.outputs.map(({ term }) => printable(term)));
    const opened = tablesReadBy(select).flatMap((name) => withSources(catalog, name));
    return [...locks([...opened, ...scannedWhole(catalog, query)]), { kind: 'select', query }];
  } catch (error) {
    return [...locks(named), { kind: 'fail', condition: SqlError.from(error).condition }];
  }
}

/** The planner locks no partition that a WHERE rules out, and a function none until it is called. */
function scannedWhole(catalog: Catalog, { from, where, outputs }: Query): string[] {
  const own = from.kind === 'table' && !where ? familyOf(catalog, from.table) : [];
  const counted = partsOfAll(outputs).flatMap((part) =>
    part.kind === 'rowCount' && !part.volatile ? scannedWhole(catalog, part.query) : [],
  );
  return [...own.flatMap((each) => [each.name, backingOf(catalog, each).name]), ...counted];
}

function withSources(catalog: Catalog, name: string): string[] {
  const table = catalog.tables.get(name)!;
  const from = isPlainView(table) ? table.view!.query.from : undefined;
  return [name, ...(from?.kind === 'table' ? withSources(catalog, from.name) : [])];
}

/** The planner wants a partitioned partition's bounds, and opens its parent unless it has them cached. */
function ancestorsOpened(catalog: Catalog, name: string): string[] {
  const table = catalog.tables.get(name)!;
  return table.partitionBy ? ancestorsOf(catalog, table).map((ancestor) => ancestor.name) : [];
}
