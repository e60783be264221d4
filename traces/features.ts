/**
 * The features of the language, each described once. A target lists those that it has, and is sent
 * no other. Plain tables of int, bigint and text, and `SELECT *` from one, need none.
 *
 * A released feature never comes to cover more. Whatever joins the language gets an entry of its
 * own, and is then checked in one of three ways:
 *
 *   core        written in model/ and impl/, and listed in impl/features.ts
 *   specified   written in model/ and not listed there, so the engine is never sent it
 *   variation   must not change any answer, so the binder passes nothing of it on to the model
 */
import type * as t from 'io-ts';
import { FunctionName, OtherName, RelationName } from './language/codec.js';
import type { CopyOptions } from './language/copy.js';
import {
  Alteration,
  BoundDefinition,
  ColumnDefinition,
  ColumnOptions,
  Constraint,
  type KeyPart,
  PartitionKey,
} from './language/definition.js';
import {
  COMPARISONS,
  Condition,
  Expression,
  TypeCodec,
  isCollated,
  operandsOf,
} from './language/expression.js';
import { ValuesItem } from './language/insert.js';
import {
  Operation,
  SECOND_WRITER,
  type SentAs,
  type Statement,
  isWriter,
} from './language/operation.js';
import { type Part, isA, isInside, partsOf } from './language/parts.js';
import { FunctionBody, Instruction } from './language/routine.js';
import { From, type Select } from './language/select.js';
import { type Settings, WITNESS_FEATURES, witnessOf } from './language/settings.js';
import type { Trace } from './language/trace.js';
import { TYPE_NAMES, type TypeFeature, type TypeName, dataTypeOf } from './values/type.js';

interface Description<F extends string> {
  /** What the feature adds to the language, for the manual's table. */
  readonly adds: string;
  /** An operation uses the feature if any of its parts passes any of these. */
  readonly usedBy: readonly Test[];
  /** A target that lacks one of these, or switches it off, is not sent this feature either. */
  readonly requires?: readonly F[];
  /** What a trace gets along with a focus on this feature, which would seldom come up alone. */
  readonly comesWith?: readonly F[];
  /** The first release of PostgreSQL that has it, where 10 does not. */
  readonly since?: number;
  /**
   * Its name where failures are grouped by what their shrunk traces use. Features that stand in for
   * each other share one. Those that remain after shrinking mostly by chance, such as types, have none.
   */
  readonly ingredient?: string;
  /** Set if every generated trace has it. The others are drawn for each trace. */
  readonly isStanding?: true;
  /**
   * Set if it is there only to be left out by itself, and is never drawn. A target that lists the
   * whole has it too, and one that lists it alone has the whole without its other parts. Every target
   * has the parts of `core`.
   */
  readonly partOf?: F | 'core';
}

type Test = (part: Part) => unknown;

/** PostgreSQL's threshold. A longer value, or a longer line of COPY, is bound to pass it. */
const TOAST_BYTES = 2032;
const BYTEA_LITERAL = /^\\x[\da-f]*$/;
const BC_DATE = /\d{4}-\d\d?-\d\d?[ T\d:.]* BC/i;
/** The escapes of NULL and of bytea, as whole fields of COPY's text format. */
const PLAIN_ESCAPES = /(?<=^|[\t\r\n,;| ])(\\N|\\\\x[\da-f]*)(?=$|[\t\r\n,;| ])/g;

/** The order decides what a seed generates, and which feature a refusal names. */
export const FEATURE_TABLE = table({
  copy: { adds: 'COPY in text format', usedBy: [statement('copy')], ingredient: 'COPY' },
  insertValues: { adds: 'INSERT VALUES', usedBy: [statement('insertValues')] },
  insertSelect: { adds: 'INSERT SELECT', usedBy: [statement('insertSelect')] },
  ctas: {
    adds: 'CREATE TABLE AS and SELECT INTO',
    usedBy: [statement('createTableAs', ({ form }) => form !== 'matview')],
    ingredient: 'CREATE TABLE AS',
  },
  matviews: {
    adds: 'Materialized views and REFRESH',
    usedBy: [
      statement('createTableAs', ({ form }) => form === 'matview'),
      statement('refresh'),
      statement('alterTable', ({ matview }) => matview),
      statement('drop', ({ object }) => object === 'matview'),
    ],
    ingredient: 'materialized views',
  },
  freeze: {
    adds: 'COPY FREEZE',
    usedBy: [copyOption('freeze')],
    requires: ['copy'],
    ingredient: 'FREEZE',
  },
  csv: { adds: "COPY's FORMAT csv", usedBy: [copyOption('csv')], requires: ['copy'] },
  copyOptions: {
    adds: 'HEADER, DELIMITER, NULL, QUOTE, ESCAPE, and line endings other than LF',
    usedBy: [
      copyOption('header', 'delimiter', 'null', 'quote', 'escape'),
      copyData((data) => data.includes('\r')),
    ],
    requires: ['copy'],
  },
  forceNotNull: {
    adds: "COPY's FORCE_NOT_NULL with a list of columns",
    usedBy: [copyOption('forceNotNull')],
    requires: ['csv', 'copyOptions'],
  },
  copyWhere: {
    adds: "COPY's WHERE",
    usedBy: [statement('copy', ({ where }) => where)],
    requires: ['copy'],
    since: 12,
    ingredient: 'COPY WHERE',
  },

  range: { adds: 'Range partitioning', usedBy: partitioning('range'), ingredient: 'partitions' },
  list: { adds: 'List partitioning', usedBy: partitioning('list'), ingredient: 'partitions' },
  hash: {
    adds: 'Hash partitioning',
    usedBy: partitioning('hash'),
    since: 11,
    ingredient: 'partitions',
  },
  defaultPartition: {
    adds: 'Default partitions',
    usedBy: [variant(BoundDefinition, 'default')],
    comesWith: ['range'],
    since: 11,
    ingredient: 'partitions',
  },
  nestedPartitions: {
    adds: 'Partitions that are partitioned',
    usedBy: [statement('createPartition', ({ partitionBy }) => partitionBy)],
    comesWith: ['range'],
  },
  attach: {
    adds: 'ATTACH PARTITION',
    usedBy: [statement('attachPartition')],
    comesWith: ['range'],
    ingredient: 'column layouts',
  },

  notNull: {
    adds: 'NOT NULL',
    usedBy: [...columnOption('notNull'), variant(Alteration, 'setNotNull')],
  },
  check: { adds: 'CHECK constraints', usedBy: [variant(Constraint, 'check')], ingredient: 'CHECK' },
  unique: {
    adds: 'UNIQUE and PRIMARY KEY',
    usedBy: [
      variant(Constraint, 'unique', 'primaryKey'),
      statement('createIndex', ({ unique }) => unique),
    ],
    ingredient: 'indexes',
  },
  indexes: {
    adds: 'CREATE INDEX',
    usedBy: [statement('createIndex'), statement('drop', ({ object }) => object === 'index')],
    ingredient: 'indexes',
  },
  defaults: {
    adds: 'Column defaults, SET DEFAULT, and DEFAULT in VALUES',
    usedBy: [
      ...columnOption('default'),
      variant(Alteration, 'setDefault'),
      part(ValuesItem, (item) => item === 'default'),
    ],
  },
  serial: {
    adds: 'Serial columns',
    usedBy: [part(ColumnDefinition, ({ serial }) => serial), statement('readSequence')],
    ingredient: 'serial',
  },
  generated: {
    adds: 'Stored generated columns',
    usedBy: [part(ColumnDefinition, ({ generated }) => generated)],
    since: 12,
    ingredient: 'generated columns',
  },
  counts: {
    adds: "With `expressions`, a table's row count in a subquery or a volatile function",
    usedBy: [
      variant(Expression, 'rowCount'),
      part(Expression, (each) => each.kind === 'userCall' && !each.args),
      variant(FunctionBody, 'count'),
    ],
    comesWith: ['defaults'],
  },

  allTypes: {
    adds: 'bool, smallint, varchar, name, bytea, date and timestamp',
    usedBy: [],
  },
  wideRows: { adds: 'Values of hundreds of bytes', usedBy: [] },
  toast: {
    adds: "Values and rows over 2 kB, with PostgreSQL's limits on size",
    usedBy: [
      literal((text) => text.length > TOAST_BYTES && !BYTEA_LITERAL.test(text)),
      copyData((data) => data.split(/[\r\n]/).some((line) => line.length > TOAST_BYTES)),
    ],
  },
  storage: { adds: 'SET STORAGE', usedBy: [variant(Alteration, 'setStorage')] },
  fillfactor: { adds: "A table's fillfactor", usedBy: [field('fillfactor')] },
  unlogged: { adds: 'Unlogged tables', usedBy: [field('unlogged')], ingredient: 'UNLOGGED' },
  columnHistory: {
    adds: 'ADD COLUMN and DROP COLUMN',
    usedBy: [variant(Alteration, 'addColumn', 'dropColumn')],
    ingredient: 'column layouts',
  },
  drop: { adds: 'DROP of any object', usedBy: [variant(Operation, 'drop', 'dropTrigger')] },

  beforeTriggers: {
    adds: 'BEFORE row triggers in PL/pgSQL',
    usedBy: [statement('createTrigger', ({ timing }) => timing === 'before')],
    ingredient: 'BEFORE triggers',
  },
  afterTriggers: {
    adds: 'AFTER row triggers in PL/pgSQL',
    usedBy: [statement('createTrigger', ({ timing }) => timing === 'after')],
    ingredient: 'AFTER triggers',
  },
  statementTriggers: {
    adds: 'AFTER statement triggers in PL/pgSQL',
    usedBy: [statement('createTrigger', ({ timing }) => timing === 'afterStatement')],
    ingredient: 'statement triggers',
  },
  views: {
    adds: 'Views, and INSTEAD OF triggers',
    usedBy: [
      statement('createView'),
      statement('createTrigger', ({ timing }) => timing === 'insteadOf'),
      statement('drop', ({ object }) => object === 'view'),
    ],
    ingredient: 'views',
  },

  transactions: {
    adds: 'BEGIN, COMMIT and ROLLBACK',
    usedBy: [variant(Operation, 'begin', 'commit', 'rollback')],
    ingredient: 'transactions',
  },
  savepoints: {
    adds: 'With `transactions`, savepoints',
    usedBy: [variant(Operation, 'savepoint', 'release', 'rollbackTo')],
    ingredient: 'savepoints',
  },
  readers: {
    adds: 'Further read-only connections, with REPEATABLE READ snapshots',
    usedBy: [statement('connection', ({ id }) => !isWriter(id))],
    ingredient: 'further connections',
  },
  truncate: { adds: 'TRUNCATE', usedBy: [statement('truncate')], ingredient: 'TRUNCATE' },
  delete: { adds: 'DELETE', usedBy: [statement('delete')], ingredient: 'DELETE' },
  vacuum: { adds: 'VACUUM', usedBy: [statement('vacuum')], ingredient: 'VACUUM' },
  checkpoint: { adds: 'CHECKPOINT', usedBy: [statement('checkpoint')] },
  reads: {
    adds: 'Select lists, WHERE and ORDER BY in a SELECT of its own',
    usedBy: [statement('select', ({ query }) => !isWholeTable(query))],
  },

  awkwardText: {
    adds: "Text beyond printable ASCII, backslashes, and COPY's escapes other than `\\N` and bytea's `\\\\x`",
    usedBy: [
      literal((text) => /[^ -~]|\\/.test(text) && !BYTEA_LITERAL.test(text)),
      copyData((data, csv) => hasEscapes(data, csv) || /[^ -~\t\r\n]/.test(data)),
    ],
  },
  awkwardNames: {
    adds: 'Names that need quotes',
    usedBy: [RelationName, FunctionName, OtherName].map((codec) =>
      part(codec, (name) => !/^[a-z_][a-z\d_]*$/.test(name)),
    ),
  },
  // Whether a row or a statement is bad depends on the state that it meets, so no operation shows it.
  badRows: {
    adds: 'Rows spoiled on purpose: repeated keys, NULLs, malformed values and damaged COPY input. Without it a load may still break a constraint, or overflow a column',
    usedBy: [],
  },
  badStatements: {
    adds: 'Statements that must be refused, such as those with a missing table or a wrong type',
    usedBy: [],
  },

  expressions: {
    adds: 'Anything beyond literals, columns and one comparison or NULL test of them: operators, casts, functions, aggregates, `generate_series`',
    usedBy: [
      part(Expression, (each) => !isPlain(each) && !isSimpleTest(each)),
      part(ColumnDefinition, ({ collated }) => collated),
      variant(From, 'series'),
    ],
    isStanding: true,
  },
  crashes: {
    adds: 'Crashes',
    usedBy: [statement('crash')],
    ingredient: 'crashes',
    isStanding: true,
  },

  uuid: { adds: 'The type uuid', usedBy: [typeThatNames('uuid')], requires: ['allTypes'] },

  forceNull: {
    adds: "COPY's FORCE_NULL with a list of columns",
    usedBy: [copyOption('forceNull')],
    requires: ['csv', 'copyOptions'],
  },
  forceAll: {
    adds: 'FORCE_NULL * and FORCE_NOT_NULL *',
    usedBy: [copyOption('forceNullAll', 'forceNotNullAll')],
    requires: ['csv', 'copyOptions'],
    since: 17,
  },
  headerMatch: {
    adds: "COPY's HEADER MATCH",
    usedBy: [copyOption('headerMatch')],
    requires: ['copyOptions'],
    since: 15,
  },
  copyDefault: {
    adds: "COPY's DEFAULT",
    usedBy: [copyOption('default')],
    requires: ['copyOptions'],
    comesWith: ['defaults'],
    since: 16,
    ingredient: 'COPY DEFAULT',
  },
  onError: {
    adds: "COPY's ON_ERROR and LOG_VERBOSITY",
    usedBy: [copyOption('onError', 'logVerbosity')],
    requires: ['copyOptions'],
    comesWith: ['badRows'],
    since: 17,
    ingredient: 'ON_ERROR',
  },
  rejectLimit: {
    adds: "COPY's REJECT_LIMIT, and LOG_VERBOSITY silent",
    usedBy: [
      copyOption('rejectLimit'),
      statement('copy', ({ options }) => options.logVerbosity === 'silent'),
    ],
    requires: ['onError'],
    since: 18,
  },
  foreignTables: {
    adds: 'Foreign tables through `SERVER loopback`, alone and as partitions',
    usedBy: [field('foreign'), statement('drop', ({ object }) => object === 'foreignTable')],
    since: 11,
    ingredient: 'foreign tables',
  },
  foreignBatches: {
    adds: "A foreign table's `batch_size`",
    usedBy: [field('batchSize')],
    requires: ['foreignTables'],
    since: 14,
    ingredient: 'batch_size',
  },
  identity: {
    adds: 'Identity columns, and OVERRIDING',
    usedBy: [part(ColumnDefinition, ({ identity }) => identity), field('overriding')],
    requires: ['serial'],
    ingredient: 'identity',
  },
  virtualColumns: {
    adds: 'Virtual generated columns',
    usedBy: [field('virtual')],
    requires: ['generated'],
    since: 18,
    ingredient: 'virtual columns',
  },
  keyExpressions: {
    adds: 'Expressions as partition keys',
    usedBy: [part(PartitionKey, ({ columns }) => columns.some(isKeyExpression))],
    requires: ['expressions'],
    comesWith: ['range'],
    ingredient: 'key expressions',
  },
  detach: {
    adds: 'DETACH PARTITION',
    usedBy: [statement('detachPartition')],
    comesWith: ['range'],
    ingredient: 'DETACH',
  },
  beforeStatementTriggers: {
    adds: 'BEFORE statement triggers',
    usedBy: [statement('createTrigger', ({ timing }) => timing === 'beforeStatement')],
    requires: ['statementTriggers'],
    ingredient: 'statement triggers',
  },
  triggerConditions: {
    adds: "A trigger's WHEN",
    usedBy: [statement('createTrigger', ({ when }) => when)],
    comesWith: ['beforeTriggers', 'afterTriggers'],
    ingredient: 'WHEN',
  },
  triggerArguments: {
    adds: "A trigger's arguments, TG_ARGV and TG_NARGS",
    usedBy: [
      statement('createTrigger', ({ args }) => args),
      variant(Expression, 'triggerArgument'),
      (each) => isInside(each, FunctionBody) && part(Expression, isArgumentCount)(each),
    ],
    requires: ['expressions'],
    comesWith: ['beforeTriggers'],
  },
  disabledTriggers: {
    adds: 'DISABLE and ENABLE TRIGGER',
    usedBy: [variant(Alteration, 'switchTrigger')],
    comesWith: ['beforeTriggers', 'afterTriggers'],
    ingredient: 'DISABLE TRIGGER',
  },
  limit: {
    adds: 'LIMIT after a total ORDER BY',
    usedBy: [field('limit')],
    requires: ['reads'],
  },
  comments: { adds: 'COMMENT ON', usedBy: [statement('comment')] },
  analyze: { adds: 'ANALYZE', usedBy: [statement('analyze'), field('analyze')] },

  binary: {
    adds: "COPY's FORMAT binary",
    usedBy: [copyOption('binary')],
    requires: ['copyOptions'],
    ingredient: 'FORMAT binary',
  },
  encodings: {
    adds: 'SJIS, BIG5, GBK and LATIN1, as the encoding of a client or of COPY data',
    usedBy: [copyOption('encoding'), field('clientEncoding')],
    requires: ['copyOptions', 'awkwardText'],
    ingredient: 'encodings',
  },
  serverFiles: {
    adds: "COPY from a file on the server's side",
    usedBy: [field('serverFile')],
    requires: ['copy'],
    ingredient: 'server files',
  },
  cutMessages: {
    adds: 'COPY data in protocol messages that end at any byte',
    usedBy: [field('cuts')],
    requires: ['copy'],
    ingredient: 'cut messages',
  },
  preparedLoads: {
    adds: 'A load as PREPARE and EXECUTE',
    usedBy: [sentAs('prepared')],
    ingredient: 'PREPARE',
  },
  extendedProtocol: {
    adds: 'A load through the extended protocol',
    usedBy: [sentAs('extended')],
    ingredient: 'the extended protocol',
  },
  explainedLoads: {
    adds: 'A load under EXPLAIN ANALYZE',
    usedBy: [sentAs('explained')],
    ingredient: 'EXPLAIN',
  },
  indexMethods: {
    adds: 'Hash, BRIN, GIN and GiST indexes',
    usedBy: [statement('createIndex', ({ method }) => method)],
    requires: ['indexes'],
    ingredient: 'index methods',
  },
  indexExpressions: {
    adds: 'Partial indexes, and indexes on expressions',
    usedBy: [
      statement('createIndex', ({ where, columns }) => where ?? columns.some(isKeyExpression)),
    ],
    requires: ['indexes', 'expressions'],
    ingredient: 'indexes',
  },
  coveringIndexes: {
    adds: "An index's INCLUDE",
    usedBy: [field('include')],
    requires: ['indexes'],
    since: 11,
    ingredient: 'indexes',
  },
  tempTables: { adds: 'Temporary tables', usedBy: [field('temp')], ingredient: 'TEMP' },
  tablespaces: {
    adds: 'The tablespace `spare`, and SET TABLESPACE',
    usedBy: [field('tablespace')],
    ingredient: 'tablespaces',
  },
  compression: {
    adds: "A column's COMPRESSION",
    usedBy: [field('compression')],
    comesWith: ['toast'],
    since: 14,
    ingredient: 'COMPRESSION',
  },
  toastTupleTarget: {
    adds: "A table's `toast_tuple_target`",
    usedBy: [field('toastTupleTarget')],
    comesWith: ['toast'],
    since: 11,
    ingredient: 'toast_tuple_target',
  },
  replicaIdentity: {
    adds: 'REPLICA IDENTITY',
    usedBy: [variant(Alteration, 'setReplicaIdentity')],
    ingredient: 'REPLICA IDENTITY',
  },
  rebuilds: {
    adds: 'REINDEX, CLUSTER and VACUUM FULL',
    usedBy: [variant(Operation, 'reindex', 'cluster'), field('full')],
    comesWith: ['indexes', 'vacuum'],
    ingredient: 'rebuilds',
  },
  setLogged: {
    adds: 'SET LOGGED and SET UNLOGGED',
    usedBy: [variant(Alteration, 'setLogged')],
    requires: ['unlogged'],
    ingredient: 'SET LOGGED',
  },
  // A script may say these to any target. Only what is generated waits for the feature.
  definitionOptions: {
    adds: 'In generated traces, rarer spellings such as IF NOT EXISTS, COLLATE, named constraints and the column options of PARTITION OF',
    usedBy: [],
  },

  foreignKeys: {
    adds: 'Foreign keys and ON DELETE CASCADE, and in generated traces TRUNCATE CASCADE',
    usedBy: [variant(Constraint, 'foreignKey')],
    requires: ['unique'],
    comesWith: ['delete', 'truncate'],
    ingredient: 'foreign keys',
  },
  deferrable: {
    adds: 'DEFERRABLE keys, and SET CONSTRAINTS',
    usedBy: [field('deferral'), statement('setConstraints')],
    requires: ['unique', 'transactions'],
    ingredient: 'DEFERRABLE',
  },
  concurrentRefresh: {
    adds: 'REFRESH MATERIALIZED VIEW CONCURRENTLY',
    usedBy: [field('concurrently')],
    requires: ['matviews', 'indexes', 'unique'],
    comesWith: ['delete'],
    ingredient: 'CONCURRENTLY',
  },
  domains: {
    adds: 'Domains with NOT NULL, CHECK and DEFAULT',
    usedBy: [statement('createDomain'), field('ofDomain')],
    comesWith: ['notNull', 'check', 'defaults'],
    ingredient: 'domains',
  },
  numeric: { adds: 'The type numeric', usedBy: [typeThatNames('numeric')], requires: ['allTypes'] },
  arrays: {
    adds: 'One-dimensional arrays, as whole values',
    usedBy: [typeThatNames('arrays')],
    requires: ['allTypes'],
  },
  checkOptions: {
    adds: 'Views WITH CHECK OPTION',
    usedBy: [field('checkOption')],
    requires: ['views'],
    ingredient: 'CHECK OPTION',
  },
  viewDefaults: {
    adds: "Defaults for a view's columns",
    usedBy: [statement('alterTable', ({ view }) => view)],
    requires: ['views', 'defaults'],
  },
  onConflict: {
    adds: 'INSERT … ON CONFLICT DO NOTHING',
    usedBy: [field('onConflict')],
    comesWith: ['unique', 'insertValues', 'insertSelect'],
    ingredient: 'ON CONFLICT',
  },
  alterType: {
    adds: 'ALTER COLUMN TYPE',
    usedBy: [variant(Alteration, 'setType')],
    ingredient: 'ALTER TYPE',
  },
  functions: {
    adds: "In defaults and COPY's WHERE, functions with arguments, and IMMUTABLE and STABLE ones",
    usedBy: [
      variant(FunctionBody, 'formula'),
      field('stable'),
      part(Expression, (each) => each.kind === 'userCall' && each.args),
    ],
    requires: ['expressions'],
    comesWith: ['defaults', 'counts'],
    ingredient: 'functions',
  },
  sequences: {
    adds: "CREATE SEQUENCE, and `nextval` in defaults and COPY's WHERE",
    usedBy: [statement('createSequence'), variant(Expression, 'nextval')],
    requires: ['serial', 'expressions'],
    comesWith: ['defaults'],
    ingredient: 'serial',
  },
  secondWriter: {
    adds: 'A second connection that writes',
    usedBy: [statement('connection', ({ id }) => id === SECOND_WRITER)],
    requires: ['readers', 'transactions'],
    ingredient: 'a second writer',
  },
  openCopies: {
    adds: "A COPY that pauses in mid-stream, or that runs at the same time as the other writer's",
    usedBy: [field('leftOpen')],
    requires: ['secondWriter', 'copy'],
    ingredient: 'an open COPY',
  },
  twoPhase: {
    adds: 'PREPARE TRANSACTION, COMMIT PREPARED and ROLLBACK PREPARED',
    usedBy: [variant(Operation, 'prepareTransaction', 'endPrepared')],
    requires: ['transactions'],
    ingredient: 'PREPARE TRANSACTION',
  },

  // A trace's settings ask for these, and at most for one.
  powerLoss: {
    adds: 'Crashes that lose what was not synced',
    usedBy: [],
    requires: ['crashes'],
    ingredient: 'power loss',
  },
  standby: {
    adds: 'A streaming standby, and its promotion',
    usedBy: [field('promote')],
    ingredient: 'standby',
  },
  decoding: { adds: 'Logical decoding', usedBy: [], ingredient: 'decoding' },

  int: oneType('int4', 'core'),
  bigint: oneType('int8', 'core'),
  text: oneType('text', 'core'),
  bool: oneType('bool', 'allTypes', variant(Expression, 'boolean'), isTestAsValue),
  smallint: oneType('int2', 'allTypes'),
  varchar: oneType('varchar', 'allTypes'),
  name: oneType('name', 'allTypes'),
  bytea: oneType(
    'bytea',
    'allTypes',
    literal((text) => BYTEA_LITERAL.test(text)),
    copyData((data, csv) => !csv && data.includes('\\\\x') && !hasEscapes(data, csv)),
  ),
  date: oneType('date', 'allTypes'),
  timestamp: oneType('timestamp', 'allTypes'),
  bcDates: {
    adds: 'With `date` or `timestamp`, the years before 1, which the SQL standard lacks',
    usedBy: [literal((text) => BC_DATE.test(text)), copyData((data) => BC_DATE.test(data))],
    partOf: 'core',
  },

  repeatedRows: { adds: 'A row given twice', usedBy: [], partOf: 'badRows' },
  strayValues: {
    adds: 'A NULL or another value, whatever the constraints and bounds',
    usedBy: [],
    partOf: 'badRows',
  },
  malformedValues: {
    adds: "Text that is no value of the column's type",
    usedBy: [],
    partOf: 'badRows',
  },
  fractionalIntegers: {
    adds: "A fraction in COPY's field for an integer, which the SQL standard lets an engine round",
    usedBy: [],
    requires: ['malformedValues'],
    partOf: 'badRows',
  },
  wrongFieldCounts: {
    adds: 'A line of COPY with a field too many or too few',
    usedBy: [],
    partOf: 'badRows',
  },
  damagedInput: {
    adds: 'COPY data with stray or missing bytes, or a wrong header',
    usedBy: [],
    partOf: 'badRows',
  },
});

export type Feature = keyof typeof FEATURE_TABLE;
export const ALL_FEATURES = Object.keys(FEATURE_TABLE) as readonly Feature[];

/** What the generator must know of a target, and what the user asks of it. */
export interface Profile {
  /** Whether to aim at the engine's limits, made tiny, or at the fixed ones of PostgreSQL. */
  readonly limits: 'shrunken' | 'postgres';
  /** A server's major version. The features that it lacks are left out. */
  readonly release?: number;
  /** Whether the target can crash in the course of a statement or of a recovery. */
  readonly faultSchedules?: boolean;
  /** Whether a server can be killed while a statement runs. */
  readonly interruptions?: boolean;
  /** Whether traces may choose the settings of a server. */
  readonly serverSettings?: boolean;
  readonly without?: readonly Feature[];
  /** Features that every trace has, and whose moves come up more often. */
  readonly focus?: readonly Feature[];
  /** The settings that the user has fixed, and that no trace may vary. */
  readonly fixed?: readonly string[];
  /** How many statements the configuration has to draw from. */
  readonly choices?: { readonly eachTable: number; readonly afterLoad: number };
  /** The columns that each table is to have. */
  readonly everyTable?: readonly ColumnRole[];
}

/** A column of a type, or one in a unique key. */
export type ColumnRole = TypeName | 'key';

function wholeOf(feature: Feature): Feature | undefined {
  const { partOf } = FEATURE_TABLE[feature];
  return partOf === 'core' ? undefined : partOf;
}

const PARTS = new Map(
  ALL_FEATURES.map((whole) => [whole, ALL_FEATURES.filter((each) => wholeOf(each) === whole)]),
);

/** The `without` of a target that lists these features. A part goes with its whole, and is not named. */
export function featuresOutside(listed: readonly string[]): Feature[] {
  const isListed = (feature: Feature): boolean => listed.includes(feature);
  return ALL_FEATURES.filter((feature) => {
    const { partOf } = FEATURE_TABLE[feature];
    if (isListed(feature) || partOf === 'core') return false;
    if (partOf === undefined) return !PARTS.get(feature)!.some(isListed);
    return !isListed(partOf) && PARTS.get(partOf)!.some(isListed);
  });
}

/** Those that a column may have, where these features are withheld. */
export function typesWithout(lacked: readonly Feature[]): TypeName[] {
  return TYPE_NAMES.filter(
    (name) => !lacked.some((each) => FEATURES_OF_TYPE.get(name)!.includes(each)),
  );
}

/** The features that no trace for the target may use. */
export function withheld({ without = [], release = Infinity }: Profile): Feature[] {
  const isWithheld = (feature: Feature): boolean => {
    const { since = 0, requires = [] } = FEATURE_TABLE[feature];
    const whole = wholeOf(feature);
    if (without.includes(feature) || release < since) return true;
    return requires.some(isWithheld) || (whole !== undefined && isWithheld(whole));
  };
  return ALL_FEATURES.filter(isWithheld);
}

/** After a crash the decoder needs a new slot, which would wait for a prepared transaction to end. */
export function besideWitness(profile: Profile, settings: Settings): Profile {
  if (witnessOf(settings) !== 'decoding') return profile;
  return { ...profile, without: [...(profile.without ?? []), 'twoPhase'] };
}

/** Those that a trace's operations are drawn from. */
export function drawnFeatures(profile: Profile): Feature[] {
  const leftOut: readonly Feature[] = [...withheld(profile), ...WITNESS_FEATURES];
  return ALL_FEATURES.filter((each) => !leftOut.includes(each) && !FEATURE_TABLE[each].partOf);
}

/** These features, and all that a trace must have for them to come up. */
export function withPrerequisites(features: readonly Feature[]): Feature[] {
  return features.flatMap((feature) => {
    const { requires = [], comesWith = [] } = FEATURE_TABLE[feature];
    return [feature, ...withPrerequisites([requires, comesWith, wholeOf(feature) ?? []].flat())];
  });
}

/** The shrinker asks after each edit, and a load's features take a pass over its data. */
const neededCache = new WeakMap<Operation | Statement, readonly Feature[]>();

/** What a target must have to run the operation, in the order of the table. */
export function featuresNeededBy(operation: Operation | Statement): Feature[] {
  if (!neededCache.has(operation)) {
    const parts = partsOf(operation);
    const used = ALL_FEATURES.flatMap((each) => (isUsed(each, parts) ? [each, wholeOf(each)] : []));
    neededCache.set(
      operation,
      ALL_FEATURES.filter((each) => used.includes(each)),
    );
  }
  return [...neededCache.get(operation)!];
}

/** Quicker than `featuresNeededBy`. With a whole, `features` must list its parts, as `withheld` does. */
export function needsAny(operation: Operation | Statement, features: readonly Feature[]): boolean {
  const parts = partsOf(operation);
  return features.some((feature) => isUsed(feature, parts));
}

function isUsed(feature: Feature, parts: readonly Part[]): boolean {
  return FEATURE_TABLE[feature].usedBy.some((test) => parts.some(test));
}

const FEATURES_OF_TYPE = new Map(
  TYPE_NAMES.map((name) => {
    const columns = [{ name: 'a', type: { name } }];
    return [name, featuresNeededBy({ kind: 'createTable', table: 't', columns, constraints: [] })];
  }),
);

export function featuresOf({ settings, operations }: Trace): Feature[] {
  const witness = witnessOf(settings);
  return [...operations.flatMap(featuresNeededBy), ...(witness ? [witness] : [])];
}

export function isWithin(profile: Profile, trace: Trace): boolean {
  const lacking = withheld(profile);
  return !featuresOf(trace).some((feature) => lacking.includes(feature));
}

/** Lets the compiler check that an entry names only features of the table. */
function table<F extends string>(
  entries: Record<F, Description<NoInfer<F>>>,
): Readonly<Record<F, Description<F>>> {
  return entries;
}

function part<T>(codec: t.Type<T, unknown>, test: (value: T) => unknown): Test {
  return (each) => isA(each, codec) && test(each.value);
}

function variant<T extends { kind: string }>(
  codec: t.Type<T, unknown>,
  ...kinds: T['kind'][]
): Test {
  return part(codec, ({ kind }) => kinds.includes(kind));
}

type AnyStatement = Operation | Statement | Instruction;

/** In a trace, or in the body of a trigger function. */
function statement<K extends AnyStatement['kind']>(
  kind: K,
  test: (statement: Extract<AnyStatement, { kind: K }>) => unknown = () => true,
): Test {
  const isWanted = (each: AnyStatement): each is Extract<AnyStatement, { kind: K }> =>
    each.kind === kind;
  return (each) =>
    (isA(each, Operation) || isA(each, Instruction)) && isWanted(each.value) && test(each.value);
}

function field(name: string): Test {
  return ({ place }) => place?.key === name;
}

function sentAs(way: SentAs): Test {
  return ({ place, value }) => place?.key === 'sentAs' && value === way;
}

function isKeyExpression(key: KeyPart): boolean {
  return typeof key !== 'string';
}

function isArgumentCount(expression: Expression): boolean {
  return expression.kind === 'column' && expression.name === 'tg_nargs';
}

function typeThatNames(feature: TypeFeature): Test {
  return part(TypeCodec, (type) => dataTypeOf(type).feature === feature);
}

function oneType<const W extends string>(
  name: TypeName,
  partOf: W,
  ...others: Test[]
): Omit<Description<never>, 'partOf'> & { partOf: W } {
  const usedBy = [part(TypeCodec, (type) => type.name === name), ...others];
  return { adds: `The type ${dataTypeOf({ name }).sqlName}`, usedBy, partOf };
}

function copyOption(...names: (keyof CopyOptions)[]): Test {
  return statement('copy', ({ options }) => names.some((name) => options[name] !== undefined));
}

function copyData(test: (data: string, csv: boolean) => boolean): Test {
  return statement('copy', ({ data, options }) => {
    return data.kind === 'inline' && test(data.bytes.toString('latin1'), options.csv === true);
  });
}

function literal(test: (text: string) => boolean): Test {
  return part(Expression, (each) => each.kind === 'string' && test(each.value));
}

function partitioning(strategy: PartitionKey['strategy']): Test[] {
  return [
    part(PartitionKey, (key) => key.strategy === strategy),
    variant(BoundDefinition, strategy),
  ];
}

function columnOption(name: keyof ColumnOptions): Test[] {
  const test = (column: ColumnOptions): unknown => column[name];
  return [part(ColumnDefinition, test), part(ColumnOptions, test)];
}

function hasEscapes(data: string, csv: boolean): boolean {
  return csv ? data.includes('\\.') : data.replace(PLAIN_ESCAPES, '').includes('\\');
}

function isPlain(expression: Expression): boolean {
  const kinds = ['null', 'boolean', 'integer', 'string', 'column'];
  return kinds.includes(expression.kind) && !isCollated(expression);
}

function isSimpleTest(expression: Expression): boolean {
  const tests = [...COMPARISONS, 'isNull', 'isNotNull'];
  if (!('operator' in expression) || !tests.includes(expression.operator)) return false;
  return operandsOf(expression).every(isPlain);
}

/** A comparison that is stored or returned is a value of type bool. */
function isTestAsValue(each: Part): boolean {
  if (!isA(each, Expression) || !isSimpleTest(each.value)) return false;
  return !isInside(each, Expression) && !isA(each, Condition);
}

/** The read with which the runner checks any target. */
function isWholeTable({ items, from, where, orderBy }: Select): boolean {
  const isStar = items.length === 1 && items[0]!.kind === 'star';
  return isStar && from?.kind === 'table' && !where && !orderBy;
}
