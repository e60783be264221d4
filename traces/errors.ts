/** The ways in which a statement or a file can be turned down. Any other exception is a bug. */

export const SQLSTATE = {
  featureNotSupported: '0A000',
  cardinalityViolation: '21000',
  stringTooLong: '22001',
  numericOutOfRange: '22003',
  invalidDatetimeFormat: '22007',
  datetimeOverflow: '22008',
  divisionByZero: '22012',
  sequenceExhausted: '2200H',
  badEncoding: '22021',
  invalidParameter: '22023',
  invalidText: '22P02',
  badCopyFormat: '22P04',
  notNullViolation: '23502',
  foreignKeyViolation: '23503',
  uniqueViolation: '23505',
  checkViolation: '23514',
  activeTransaction: '25001',
  noActiveTransaction: '25P01',
  inFailedTransaction: '25P02',
  dependentObjects: '2BP01',
  triggerWithoutReturn: '2F005',
  noSuchSavepoint: '3B001',
  syntaxError: '42601',
  duplicateColumn: '42701',
  ambiguousColumn: '42702',
  undefinedColumn: '42703',
  undefinedObject: '42704',
  duplicateObject: '42710',
  duplicateFunction: '42723',
  ambiguousFunction: '42725',
  groupingError: '42803',
  datatypeMismatch: '42804',
  wrongObjectType: '42809',
  invalidForeignKey: '42830',
  cannotCoerce: '42846',
  undefinedFunction: '42883',
  generatedAlways: '428C9',
  undefinedTable: '42P01',
  duplicateTable: '42P07',
  invalidColumnReference: '42P10',
  invalidFunctionDefinition: '42P13',
  invalidTableDefinition: '42P16',
  invalidObjectDefinition: '42P17',
  checkOptionViolation: '44000',
  programLimitExceeded: '54000',
  tooManyColumns: '54011',
  notInPrerequisiteState: '55000',
  lockNotAvailable: '55P03',
  raisedException: 'P0001',
} as const;

export type Condition = keyof typeof SQLSTATE;

export function isErrorOfLanguage(sqlstate: string): boolean {
  return Object.values<string>(SQLSTATE).includes(sqlstate);
}

/** An error that PostgreSQL raises too. It becomes the statement's outcome. */
export class SqlError extends Error {
  readonly sqlstate: string;

  constructor(readonly condition: Condition) {
    // Nobody reads an outcome's stack, and to collect it costs more than most rows do.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(condition);
    Error.stackTraceLimit = stackTraceLimit;
    this.sqlstate = SQLSTATE[condition];
  }

  /** For a `catch`: anything that is not a SQL error goes on its way. */
  static from(caught: unknown): SqlError {
    if (caught instanceof SqlError) return caught;
    throw caught;
  }
}

/** What `work` gives, or the SQL error that it raises. */
export function orError<T>(work: () => T): T | SqlError {
  try {
    return work();
  } catch (caught) {
    return SqlError.from(caught);
  }
}

/** Something that PostgreSQL may accept but the language leaves out. It has no outcome. */
export class Unsupported extends Error {
  constructor(construct: string) {
    super(`${construct} is not supported`);
  }
}

/** A user's file cannot be used. The message starts with the file and the place in it. */
export class InputError extends Error {}
