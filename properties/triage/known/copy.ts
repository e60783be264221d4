/** Known bugs of COPY itself. */
import {
  type Catalog,
  type Table,
  familyOf,
  hasStorage,
  leavesOf,
  liveColumns,
  tableNamed,
} from '../../../traces/binder/catalog.js';
import { toCondition } from '../../../traces/binder/coerce.js';
import { defaultOf } from '../../../traces/binder/defaults.js';
import { bindExpression } from '../../../traces/binder/expression.js';
import { NO_ROW, rowScope } from '../../../traces/binder/scope.js';
import { statementScope } from '../../../traces/binder/statement-scope.js';
import { SQLSTATE, SqlError } from '../../../traces/errors.js';
import { fold } from '../../../traces/expressions/fold.js';
import type { Scalar } from '../../../traces/expressions/scalar.js';
import { cast } from '../../../traces/generate/syntax.js';
import { Expression, subexpressions, columnsIn } from '../../../traces/language/expression.js';
import type { OperationOf } from '../../../traces/language/operation.js';
import { NO_LINE } from '../../../traces/language/outcome.js';
import { withEach } from '../../../traces/language/parts.js';
import { unlessRefused } from '../../core/refusal.js';
import {
  type Incident,
  type KnownBug,
  type ServerError,
  hasMinimalWal,
  isAnswerTo,
  raises,
  transactionsOf,
  until,
} from './known-bug.js';

type Copy = OperationOf<'copy'>;

/** A role that is no superuser has its rights on the function looked up first. Releases differ in the code. */
const NO_FUNCTION: readonly ServerError[] = [
  { sqlstate: 'XX000', message: /^cache lookup failed for function 0$/ },
  ...['42883', '3D000', '42704'].map((sqlstate) => ({
    sqlstate,
    message: /^function with OID 0 does not exist$/,
    translated: /^\D*0\D*$/,
  })),
];

export const SHORT_READ: ServerError = {
  sqlstate: 'XX001',
  message:
    /^could not read block \d+ in file "(base|pg_tblspc)\/[\w/]+": read only 0 of 8192 bytes$/,
  translated: /(base|pg_tblspc)\/[\w/]+.*8192/,
};

/** What folding a constant, or reading the body of a SQL function, can raise. */
const FOLDING_MESSAGES: Partial<Record<string, RegExp>> = {
  '22001': /^value too long for type character varying\(\d+\)$/,
  '22003': /^((smallint|integer|bigint) out of range|value ".*" is out of range for type \w+)$/s,
  '22008': /^(date|timestamp) out of range|^cannot subtract infinite dates$/,
  '22012': /^division by zero$/,
  '22023': /^invalid hexadecimal /,
  '22P02': /^invalid input syntax for type /,
  '42P01': /^relation ".*" does not exist$/s,
  '54000': /^requested length too large$/,
};

const UNEXPANDED_COLUMN = {
  sqlstate: 'XX000',
  message: /^unexpected virtual generated column reference$/,
};

export const COPY_BUGS: readonly KnownBug[] = [
  {
    name: 'copy-where-reads-generated-column',
    affects: until('12.0', '13.23', '14.20', '15.15', '16.11', '17.7', '18.1'),
    predicts: ofCopy((incident, copy, table) => {
      const { expected, observed } = incident.finding;
      const isRefused =
        expected.kind === 'error' && expected.sqlstate === SQLSTATE.invalidColumnReference;
      const withNulls = withNullsForGenerated(copy, table);
      if (!isRefused || withNulls === copy) return false;
      const read = columnsIn(copy.where ? [copy.where] : []);
      const readsVirtual = table.columns.some(
        ({ name, virtual }) => virtual && read.includes(name),
      );
      if (readsVirtual && raises(incident, UNEXPANDED_COLUMN)) return true;
      if (unlessRefused(() => incident.model.fork().execute(withNulls))) {
        return isAnswerTo(incident, incident.model, withNulls);
      }
      // The model would have refused the COPY before it met data that is outside the language.
      return (
        observed.kind === 'count' || (observed.kind === 'error' && /^2[23]/.test(observed.sqlstate))
      );
    }),
  },
  {
    name: 'copy-where-fails-on-negation',
    affects: until('12.0', '14.25', '15.20', '16.16', '17.12', '18.7'),
    predicts: ofCopy((incident, copy, table) => {
      const { where } = copy;
      if (where === undefined || !raises(incident, ...NO_FUNCTION)) return false;
      const { userCall } = statementScope({ catalog: incident.model.catalog });
      const scope = rowScope({ ...NO_ROW, userCall }, table.name, table.columns);
      const condition = unlessRefused(() => fold(toCondition(bindExpression(where, scope))));
      return !!condition && negatesComparison(condition) && reachesData(incident, copy, table);
    }),
  },
  {
    name: 'copy-evaluates-unneeded-default',
    affects: [{ from: '16.0', before: '16.1' }],
    predicts: ofCopy((incident, _, table) => {
      const sqlstate = firstFailureOfDefaults(incident, table);
      const message = sqlstate === undefined ? undefined : FOLDING_MESSAGES[sqlstate];
      return !!sqlstate && !!message && raises(incident, { sqlstate, message, translated: /./ });
    }),
  },
  {
    name: 'copy-reads-past-partition-end',
    affects: [{ from: '16.0', before: '16.1' }],
    // Leaves that are loaded row by row share one record of the spare pages that the last extension
    // added, so one leaf may look for another's pages in its own file.
    predicts: ofCopy(
      (incident, copy) =>
        raises(incident, SHORT_READ) &&
        leavesLoadedRowByRow(incident.model.catalog, copy).length > 1,
    ),
  },
  {
    name: 'copy-syncs-missing-storage',
    affects: until('10.0', '10.7', '11.2'),
    predicts: ofCopy(
      (incident, _, table) =>
        raises(incident, {
          sqlstate: '58P01',
          message: /^could not open file "(base|pg_tblspc)\/[\w/]+": No such file or directory$/,
          translated: /(base|pg_tblspc)\/[\w/]+/,
        }) &&
        // The file is synced last of all.
        incident.finding.expected.kind === 'count' &&
        hasMinimalWal(incident) &&
        !hasStorage(table) &&
        transactionsOf(incident.events)
          .at(-1)!
          .some(({ before }) => !before.catalog.tables.has(table.name)),
    ),
  },
];

export function ofCopy(
  predicts: (incident: Incident, copy: Copy, table: Table) => boolean,
): KnownBug['predicts'] {
  return (incident) => {
    const { operation } = incident.finding;
    if (operation?.kind !== 'copy' || incident.model.status === 'failed') return false;
    const table = incident.model.catalog.tables.get(operation.table);
    return table !== undefined && predicts(incident, operation, table);
  };
}

/** The very same COPY, if its WHERE reads no generated column. */
function withNullsForGenerated(copy: Copy, table: Table): Copy {
  return withEach(copy, Expression, (expression) => {
    if (expression.kind !== 'column') return expression;
    const column = liveColumns(table).find(({ name }) => name === expression.name);
    return column?.generated ? cast({ kind: 'null' }, column.type) : expression;
  });
}

/**
 * Whether the planner turns a comparison into its opposite, which it leaves without a function. It
 * pushes NOT down through AND and OR, and reads `x = false` and `x <> true` as NOT x.
 */
function negatesComparison(scalar: Scalar, isNegated = false): boolean {
  if (!('args' in scalar)) return false;
  const within = (negated: boolean): boolean =>
    scalar.args.some((arg) => negatesComparison(arg, negated));
  if (scalar.kind !== 'apply') return within(scalar.kind !== 'isNull' && isNegated);
  if (scalar.name === 'not') return within(true);
  const truth = scalar.args.find(({ kind, type }) => kind === 'constant' && type.name === 'bool');
  if (truth?.kind === 'constant' && (scalar.name === '=' || scalar.name === '<>')) {
    return within(isNegated || truth.value === (scalar.name === '<>'));
  }
  return (isNegated && /^[<=>]+$/.test(scalar.name)) || within(false);
}

/** Whether the COPY gets as far as its triggers and its data, once its WHERE is accepted. */
function reachesData({ model }: Incident, { where: _, ...copy }: Copy, table: Table): boolean {
  const outcome = unlessRefused(() => model.fork().execute(copy).outcome);
  if (outcome?.kind !== 'error' || outcome.line !== NO_LINE) return true;
  // Nor is a line named by a key that is checked at the end, or by an AFTER or statement trigger.
  const keyErrors: readonly string[] = [SQLSTATE.uniqueViolation, SQLSTATE.foreignKeyViolation];
  if (keyErrors.includes(outcome.sqlstate)) return true;
  return familyOf(model.catalog, table).some(({ triggers }) => triggers.length > 0);
}

function firstFailureOfDefaults({ model }: Incident, table: Table): string | undefined {
  try {
    for (const column of liveColumns(table)) fold(defaultOf(model.catalog, column));
    return undefined;
  } catch (error) {
    return SqlError.from(error).sqlstate;
  }
}

/** The leaves for which COPY makes no batches. On 16.0 even a default that is not needed counts. */
export function leavesLoadedRowByRow(catalog: Catalog, copy: Copy): Table[] {
  const table = tableNamed(catalog, copy.table);
  const hasBeforeTrigger = ({ triggers }: Table): boolean =>
    triggers.some(({ timing }) => timing === 'before');
  const isVolatile =
    [copy.where, ...liveColumns(table).map((column) => column.default)]
      .flatMap((expression) => (expression ? subexpressions(expression) : []))
      .some(({ kind }) => kind === 'userCall') ||
    (!!copy.where && subexpressions(copy.where).some(({ kind }) => kind === 'nextval'));
  const routesToTransition = table.partitionBy && table.triggers.some(({ newTable }) => newTable);
  return leavesOf(catalog, table).filter(
    (leaf) => isVolatile || routesToTransition || hasBeforeTrigger(table) || hasBeforeTrigger(leaf),
  );
}
