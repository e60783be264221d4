/** The names, types and options of a COPY. Whether the load is taken is for its `LoadRules`. */
import { asPlainText } from '../copy-data/plain.js';
import { SqlError, Unsupported } from '../errors.js';
import { fold } from '../expressions/fold.js';
import { type Scalar, partsOf, partsOfAll, positionsRead } from '../expressions/scalar.js';
import { type CopyOptions, formatOf, givenOptions, markersOf } from '../language/copy.js';
import type { Expression } from '../language/expression.js';
import type { OperationOf } from '../language/operation.js';
import { type Released, has, releaseOf } from '../releases.js';
import type { Table } from './catalog.js';
import { toCondition } from './coerce.js';
import { hasDefault } from './defaults.js';
import { inDomain, isConstrained } from './domains.js';
import { bindExpression } from './expression.js';
import { callsOf } from './formulas.js';
import { type LoadContext, fromFields, positionsOf } from './load.js';
import { openTable } from './names.js';
import type { CopyField, CopyFormat, Load } from './plan.js';
import { noRow, rowScope } from './scope.js';

export function bindCopy(context: LoadContext, copy: OperationOf<'copy'>): Load {
  const { catalog, rules } = context;
  const table = openTable(catalog, copy.table);
  const filter = copy.where && { where: bindWhere(context, table, copy.where) };
  const positions = positionsOf(table, copy.columns, rules.checkNamedByCopy).filter(
    (at) => copy.columns !== undefined || rules.copiesUnlisted(table.columns[at]!),
  );
  const markers = bindMarkers(copy.options, catalog);
  const options = givenOptions(copy.options).map(({ key, value }) => {
    if (typeof value !== 'object') return [key, value] as const;
    const fields = positionsOf(table, value, rules.checkNamedByCopy).map((at) =>
      positions.indexOf(at),
    );
    if (fields.includes(-1)) throw new SqlError('invalidColumnReference');
    return [key, fields] as const;
  });
  const format = {
    ...Object.fromEntries(options),
    ...(copy.options.forceNullAll && { forceNull: [...positions.keys()] }),
    ...(copy.options.forceNotNullAll && { forceNotNull: [...positions.keys()] }),
    ...markers,
  };
  if (positions.length === 0) throw new Unsupported('a COPY without columns');
  const fields = bindFields(context, table, positions, copy.options);
  const columns = fromFields(context, { table, positions });
  const types = fields.map(({ type }) => type);
  const data = asPlainText(copy, types);
  const freeze = copy.options.freeze === true;
  rules.checkRelation(table, freeze);
  if (freeze && (table.view ?? table.foreign))
    throw new Unsupported('COPY FREEZE into a view or a foreign table');
  const isOldText = !copy.options.csv && !has(catalog, 'endMarkerOnlyAloneInText');
  if (copy.serverFile && isOldText && data.kind === 'inline' && goesOnAfterLateMarker(data.bytes))
    throw new Unsupported("in a server's file, data after an end marker that is not alone");
  const computed = [
    ...columns,
    ...fields.flatMap((field) => field.default ?? []),
    ...(filter ? [filter.where] : []),
  ];
  // It would see the frozen rows of each batch so far.
  if (freeze && partsOfAll(computed).some((part) => part.kind === 'rowCount' && !part.volatile))
    throw new Unsupported('a STABLE count in a COPY FREEZE');
  const source = { kind: 'copy', data, format, fields } as const;
  return { kind: 'load', statement: 'copy', table, source, columns, freeze, ...filter };
}

/** A server discards the rest of a client's data there, but reads on in a file. */
function goesOnAfterLateMarker(bytes: Buffer): boolean {
  const text = bytes.toString('latin1');
  const marker = [...text.matchAll(/\\./gs)].find(([escape]) => escape === '\\.');
  if (marker === undefined) return false;
  const isAlone = /(^|(?<!\\)[\r\n])$/.test(text.slice(0, marker.index).slice(-2));
  return !isAlone && /^\\\.(\r\n|\r(?!\n)|\n)./s.test(text.slice(marker.index));
}

function bindFields(
  { catalog, rules }: LoadContext,
  table: Table,
  positions: readonly number[],
  options: CopyOptions,
): CopyField[] {
  // With the DEFAULT option every column's default is folded, in the table's order.
  const defaults = table.columns.map((column) =>
    options.default !== undefined && hasDefault(catalog, column)
      ? { default: fold(rules.omittedValue(catalog, column)) }
      : {},
  );
  return positions.map((at) => {
    const column = table.columns[at]!;
    const { name, type } = column;
    const check = isConstrained(column) && {
      inDomain: inDomain(table, column, { kind: 'column', type, position: 0 }),
    };
    return { name, type, ...defaults[at], ...check };
  });
}

function bindWhere({ catalog, rules }: LoadContext, table: Table, where: Expression): Scalar {
  const scope = rowScope({ ...noRow(catalog), ...callsOf(catalog) }, table.name, table.columns);
  const condition = toCondition(bindExpression(where, scope));
  const kinds = partsOf(condition).map(({ kind }) => kind);
  if (kinds.includes('nextval') && (kinds.includes('and') || kinds.includes('or')))
    throw new Unsupported("nextval beside AND or OR in COPY's WHERE");
  for (const at of positionsRead([condition])) rules.checkNamedByCopy(table.columns[at]!);
  return fold(condition);
}

function singleByte(text: string): number {
  if (Buffer.byteLength(text) !== 1) throw new SqlError('featureNotSupported');
  return text.charCodeAt(0);
}

/** The checks are in PostgreSQL's order. */
function bindMarkers(options: CopyOptions, server: Released): CopyFormat {
  const { csv, binary, onError, rejectLimit, default: marker } = options;
  const { delimiter, nullText, quote, escape } = markersOf(options);
  const given = givenOptions(options);
  const refusals = given.flatMap(({ refused }) => {
    const isLifted = refused?.until && !binary && has(server, refused.until);
    return refused?.formats.includes(formatOf(options)) && !isLifted ? refused.error : [];
  });
  if (new Set(given.map(({ sql }) => sql)).size < given.length) throw new SqlError('syntaxError');
  if (rejectLimit !== undefined && rejectLimit <= 0) throw new SqlError('invalidParameter');
  const skipsBinary = binary === true && onError === 'ignore';
  if (refusals.includes('syntaxError') || (skipsBinary && !has(server, 'onErrorCheckedLast')))
    throw new SqlError('syntaxError');
  const delimiterByte = singleByte(delimiter);
  // These would be mistaken for the end of a line or for part of an escape.
  const endsLine = /[\r\n]/.test(delimiter + nullText + (marker ?? ''));
  if (endsLine || (!csv && /[\\.a-z0-9]/.test(delimiter))) throw new SqlError('invalidParameter');
  if (refusals[0]) throw new SqlError(refusals[0]);
  if (csv && quote === delimiter) throw new SqlError('invalidParameter');
  const quoting = csv && { csv: { quoteByte: singleByte(quote), escapeByte: singleByte(escape) } };
  const clashes = (text: string): boolean =>
    text.includes(delimiter) || (csv === true && text.includes(quote));
  if (clashes(nullText)) {
    const isInvalid = has(server, 'nullStringClashIsInvalidParameter');
    throw new SqlError(isInvalid ? 'invalidParameter' : 'featureNotSupported');
  }
  if (marker !== undefined && (clashes(marker) || marker === nullText))
    throw new SqlError('featureNotSupported');
  if (skipsBinary) throw new SqlError('syntaxError');
  if (rejectLimit !== undefined && onError !== 'ignore') throw new SqlError('invalidParameter');
  const header = options.header ?? options.headerMatch ?? false;
  return { delimiterByte, nullText, header, ...quoting, ...releaseOf(server) };
}
