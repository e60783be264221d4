import { type Table, perTable, storageOf } from '../../traces/binder/catalog.js';
import type { StorageMode } from '../../traces/language/definition.js';
import { type DataType, VARIABLE } from '../../traces/values/data-type.js';
import { dataTypeOf } from '../../traces/values/type.js';
import type { Value } from '../../traces/values/value.js';
import { MAX_SHORT_PAYLOAD_BYTES, alignUp } from './format.js';

/** What building and reading a tuple need to know of a column. */
export interface Attribute {
  readonly type: DataType;
  /** The type's figures again, in an object whose shape is the same for every type. */
  readonly widthBytes: number;
  readonly alignBytes: number;
  readonly storage: StorageMode;
  /** The longest payload that gets a 1-byte varlena header. Under STORAGE PLAIN none does. */
  readonly shortPayloadBytes: number;
  /** Older tuples may still hold a value here, which readers have to step over. */
  readonly dropped: boolean;
  /** What the column reads as in a tuple that ends before it. */
  readonly missing: Value;
}

/** One for each column, in stored order, dropped ones included. */
export const attributesOf: (table: Table) => readonly Attribute[] = perTable((table) =>
  table.columns.map((column): Attribute => {
    const type = dataTypeOf(column.type);
    const { widthBytes, alignBytes } = type;
    const storage = storageOf(column);
    const shortPayloadBytes = storage === 'plain' ? -1 : MAX_SHORT_PAYLOAD_BYTES;
    const dropped = column.dropped ?? false;
    const missing = dropped ? null : (column.missing ?? null);
    return { type, widthBytes, alignBytes, storage, shortPayloadBytes, dropped, missing };
  }),
);

/** Whether a tuple built for one table is, byte for byte, the tuple that the other would get. */
export function haveSameLayout(a: Table, b: Table): boolean {
  if (a.columns.length !== b.columns.length) return false;
  const others = attributesOf(b);
  return attributesOf(a).every(({ type, dropped, shortPayloadBytes }, i) => {
    const other = others[i]!;
    if (dropped || other.dropped) return dropped === other.dropped;
    return (
      a.columns[i]!.name === b.columns[i]!.name &&
      type === other.type &&
      shortPayloadBytes === other.shortPayloadBytes
    );
  });
}

/** Whether a table may store the other's values as they lie. Under STORAGE PLAIN, none may be packed. */
export function takesTuplesOf(own: readonly Attribute[], other: readonly Attribute[]): boolean {
  return (
    own.length === other.length &&
    own.every(
      (each, i) =>
        each.type === other[i]!.type &&
        !other[i]!.dropped &&
        !(isVarlena(each) && each.storage === 'plain'),
    )
  );
}

export function isVarlena({ widthBytes }: Attribute): boolean {
  return widthBytes === VARIABLE;
}

/** Where a column starts in the data of a tuple without NULLs, unless a varlena comes before. */
export function fixedOffset(
  attributes: readonly Attribute[],
  position: number,
): number | undefined {
  const before = attributes.slice(0, position);
  if (before.some(isVarlena)) return undefined;
  const end = before.reduce((at, each) => alignUp(at, each.alignBytes) + each.widthBytes, 0);
  return alignUp(end, attributes[position]!.alignBytes);
}
