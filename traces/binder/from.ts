/** Binds the FROM clause of a SELECT. */
import { SqlError, Unsupported } from '../errors.js';
import { compile } from '../expressions/compile.js';
import { fold } from '../expressions/fold.js';
import type { From } from '../language/select.js';
import { TEXT, isInteger } from '../values/type.js';
import { asInt } from '../values/value.js';
import type { Catalog } from './catalog.js';
import { settle } from './coerce.js';
import { bindExpression } from './expression.js';
import { openTable } from './names.js';
import { widerInteger } from './operators.js';
import type { QuerySource } from './plan.js';
import { NO_ROW, type Scope, rowScope } from './scope.js';

export interface BoundFrom {
  readonly scope: Scope;
  /** What `*` stands for. */
  readonly names: readonly string[];
  plan(): QuerySource;
}

export function bindFrom(catalog: Catalog, from: From | undefined): BoundFrom {
  if (from === undefined) return { scope: NO_ROW, names: [], plan: () => ({ kind: 'nothing' }) };
  if (from.kind === 'series') return bindSeries(from);
  const table = openTable(catalog, from.name);
  const position = table.columns.length;
  return {
    scope: {
      ...rowScope(from.alias ?? from.name, table.columns),
      leafName: () => ({
        kind: 'foreign',
        typeName: 'regclass',
        as: { kind: 'column', type: TEXT, position },
      }),
    },
    names: table.columns.map((column) => column.name),
    plan: () => ({ kind: 'table', table }),
  };
}

function bindSeries(from: Extract<From, { kind: 'series' }>): BoundFrom {
  const written = [from.start, from.stop, ...(from.step ? [from.step] : [])];
  const terms = written.map((argument) => bindExpression(argument, NO_ROW));
  const types = terms.flatMap((term) => (term.kind === 'unknown' ? [] : [settle(term).type]));
  if (!types.every(({ name }) => isInteger(name)) || types.every(({ name }) => name === 'int2')) {
    throw new Unsupported('generate_series over anything but int or bigint');
  }
  const type = types.reduce(widerInteger);
  const args = terms.map((term) => settle(term, type));
  const alias = from.alias ?? 'generate_series';
  const name = from.column ?? alias;
  return {
    scope: rowScope(alias, [{ name, type }]),
    names: [name],
    plan() {
      const values = args.map((argument) => compile(fold(argument))([]));
      if (values.includes(null)) return { kind: 'series', start: 1, stop: 0, step: 1 };
      const [start, stop, step = 1] = values.map(asInt);
      if (step === 0) throw new SqlError('invalidParameter');
      return { kind: 'series', start: start!, stop: stop!, step };
    },
  };
}
