/** The catalog together with the files behind it, and how both lie in the store's entries. */
import { isLeft } from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { type Catalog, Routine, Table } from '../traces/binder/catalog.js';
import { Name, integer, record } from '../traces/language/codec.js';
import { DamageError, parseStored } from './disk/damage.js';
import type { EntryChanges } from './storage/api.js';

const REMEMBERED_ENTRIES = 256;

const File = integer(0, 2 ** 32 - 1);

/** A leaf has no TOAST file until a value needs one. */
const LeafFiles = record({ name: Name, heap: File }, { toast: File });
export type LeafFiles = t.TypeOf<typeof LeafFiles>;

const SequenceFile = record({ name: Name, file: File, max: integer(1, Number.MAX_SAFE_INTEGER) });
export type SequenceFile = t.TypeOf<typeof SequenceFile>;

/** Immutable, so that undoing DDL is going back to an older one. */
export interface Schema {
  readonly catalog: Catalog;
  readonly files: ReadonlyMap<string, LeafFiles>;
  readonly sequences: ReadonlyMap<string, SequenceFile>;
}

/** The entries whose keys start with one prefix. The rest of a key is the object's name. */
class Section<A extends { readonly name: string }, Stored> {
  /** By text. A crash search opens the same catalog thousands of times, and objects are immutable. */
  private readonly decoded = new Map<string, A>();

  constructor(
    private readonly prefix: string,
    private readonly codec: t.Type<A, Stored>,
    private readonly select: (schema: Schema) => ReadonlyMap<string, A>,
  ) {}

  read(entries: ReadonlyMap<string, string>): Map<string, A> {
    const objects = new Map<string, A>();
    for (const [key, text] of entries) {
      if (!key.startsWith(this.prefix)) continue;
      const object = this.decoded.get(text) ?? this.decode(key, text);
      objects.set(object.name, object);
    }
    return objects;
  }

  addChanges(before: Schema, after: Schema, changes: Map<string, string | undefined>): void {
    const old = this.select(before);
    const current = this.select(after);
    if (old === current) return;
    for (const name of old.keys()) {
      if (!current.has(name)) changes.set(this.prefix + name, undefined);
    }
    for (const [name, object] of current) {
      if (object === old.get(name)) continue;
      changes.set(this.prefix + name, JSON.stringify(this.codec.encode(object)));
    }
  }

  private decode(key: string, text: string): A {
    const object = this.codec.decode(parseStored(text));
    if (isLeft(object)) throw new DamageError(`the catalog entry ${key} is malformed`);
    if (this.decoded.size === REMEMBERED_ENTRIES) this.decoded.clear();
    this.decoded.set(text, object.right);
    return object.right;
  }
}

const TABLES = new Section('table:', Table, ({ catalog }) => catalog.tables);
const FUNCTIONS = new Section('function:', Routine, ({ catalog }) => catalog.functions);
const FILES = new Section('files:', LeafFiles, ({ files }) => files);
const SEQUENCES = new Section('sequence:', SequenceFile, ({ sequences }) => sequences);

export function readSchema(entries: ReadonlyMap<string, string>): Schema {
  return {
    catalog: { tables: TABLES.read(entries), functions: FUNCTIONS.read(entries) },
    files: FILES.read(entries),
    sequences: SEQUENCES.read(entries),
  };
}

export function changedEntries(before: Schema, after: Schema): EntryChanges {
  const changes = new Map<string, string | undefined>();
  for (const section of [TABLES, FUNCTIONS, FILES, SEQUENCES]) {
    section.addChanges(before, after, changes);
  }
  return changes;
}

export function filesOf(schema: Schema, leaf: string): LeafFiles {
  const files = schema.files.get(leaf);
  if (files === undefined) throw new Error(`${leaf} has no storage`);
  return files;
}
