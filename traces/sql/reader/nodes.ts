/** Small parts of the parse tree that every reader meets. The tree omits 0, false and empty text. */
import type { Node, RangeVar } from 'libpg-query';
import { Unsupported } from '../../errors.js';
import { nameToSql } from '../quote.js';
import { constructOf } from './constructs.js';

/** A node is an object with one field, named for its type. */
type NodeTypes = { [N in Node as keyof N]: N[keyof N] };

export function refuse(construct: string): never {
  throw new Unsupported(construct);
}

export function refuseNode(node: Node | undefined): never {
  // Taking the entries, rather than the keys, moves the reported place to this node.
  refuse(constructOf(Object.entries(node ?? {})[0]?.[0] ?? 'this syntax'));
}

/** The inside of a node that has to be of one type. */
export function open<K extends keyof NodeTypes>(node: Node | undefined, type: K): NodeTypes[K] {
  const types: Partial<NodeTypes> = node ?? {};
  return types[type] ?? refuseNode(node);
}

export function readWords(nodes: readonly Node[] | undefined): string[] {
  return (nodes ?? []).map((node) => open(node, 'String').sval ?? '');
}

/** A type's, function's or operator's name. One from another schema keeps it, and matches nothing. */
export function readBuiltinName(nodes: readonly Node[] | undefined): string {
  const words = readWords(nodes);
  return (words.length === 2 && words[0] === 'pg_catalog' ? words.slice(1) : words).join('.');
}

export function readTableName(table: RangeVar | undefined): string {
  if (table?.relname === undefined) refuse('a statement without a table');
  const { schemaname = 'public', relpersistence } = table;
  if (schemaname !== 'public') refuse(`the schema ${nameToSql(schemaname)}`);
  if (relpersistence !== 'p') refuse(relpersistence === 'u' ? 'UNLOGGED' : 'TEMPORARY');
  if (!table.inh) refuse('ONLY');
  return table.relname;
}
