import { SqlError, Unsupported } from '../errors.js';
import { type Scalar, constant, seesOwnRows } from '../expressions/scalar.js';
import type { Expression } from '../language/expression.js';
import { BOOL, INT8, type SqlType, TEXT, isInteger, isString } from '../values/type.js';
import { type Term, settle } from './coerce.js';
import { bindExpression } from './expression.js';
import type { Aggregate } from './plan.js';
import type { ColumnReference, Scope } from './scope.js';

/** Collects the aggregates of a select list. Each becomes a column of the aggregated row. */
export class Aggregation {
  readonly scope: Scope;
  private readonly aggregates: Aggregate[] = [];
  private readsPlainRow = false;

  constructor(private readonly rowScope: Scope) {
    const plain = (term: Term): Term => {
      this.readsPlainRow = true;
      return term;
    };
    this.scope = {
      ...rowScope,
      column: (reference) =>
        isVariable(reference) ? rowScope.column(reference) : plain(rowScope.column(reference)),
      leafName: () => plain(rowScope.leafName()),
      aggregate: (name, args) => this.add(name, args),
    };
  }

  finish(): readonly Aggregate[] {
    if (this.aggregates.length > 0 && this.readsPlainRow) throw new SqlError('groupingError');
    return this.aggregates;
  }

  private add(name: Aggregate['name'], args: readonly Expression[]): Term {
    const terms = args.map((arg) => bindExpression(arg, this.rowScope));
    const term = terms[0] ?? (name === 'count' ? constant(BOOL, true) : undefined);
    if (term === undefined || terms.length > 1) throw new SqlError('undefinedFunction');
    if (term.kind === 'unknown' && name === 'sum') throw new Unsupported('sum of a quoted literal');
    const argument = settle(term);
    if (seesOwnRows(argument)) throw new Unsupported('a volatile function inside an aggregate');
    const type = resultType(name, argument.type);
    const result: Scalar = { kind: 'column', type, position: this.aggregates.length };
    this.aggregates.push({ name, argument });
    const isNumeric = name === 'sum' && argument.type.name === 'int8';
    return isNumeric ? { kind: 'foreign', typeName: 'numeric', as: result } : result;
  }
}

function resultType(name: Aggregate['name'], argument: SqlType): SqlType {
  if (name === 'count' || (name === 'sum' && isInteger(argument.name))) return INT8;
  if (name === 'sum' || argument.name === 'bool' || argument.name === 'bytea')
    throw new SqlError('undefinedFunction');
  return isString(argument.name) ? TEXT : argument;
}

/** A trigger's variables are the same for every row, so they may stand beside an aggregate. */
function isVariable({ name, qualifier }: ColumnReference): boolean {
  return qualifier === 'new' || name === 'tg_when';
}
