import type { DropStmt, Node, ObjectType } from 'libpg-query';
import type { OperationOf, TraceStatement } from '../../language/operation.js';
import { constructOf } from './constructs.js';
import { open, readObjectName, readWords, refuse } from './nodes.js';
import { ignore } from './watch.js';

const OBJECTS: Partial<Record<ObjectType, OperationOf<'drop'>['object']>> = {
  OBJECT_TABLE: 'table',
  OBJECT_MATVIEW: 'matview',
  OBJECT_VIEW: 'view',
  OBJECT_INDEX: 'index',
  OBJECT_FUNCTION: 'function',
};

export function readDrop(drop: DropStmt): TraceStatement {
  const { removeType, objects = [], missing_ok: ifExists } = drop;
  const cascade = drop.behavior === 'DROP_CASCADE';
  if (removeType === 'OBJECT_TRIGGER') {
    // Nothing depends on a trigger, so CASCADE makes no difference.
    const words = readWords(open(objects[0], 'List').items);
    const table = readObjectName(words.slice(0, -1));
    return { kind: 'dropTrigger', name: words.at(-1) ?? '', table, ...(ifExists && { ifExists }) };
  }
  const object = removeType && OBJECTS[removeType];
  if (object === undefined) refuse(`DROP ${constructOf(removeType ?? '')}`);
  const names = objects.map(readName);
  return {
    kind: 'drop',
    object,
    names,
    ...(ifExists && { ifExists }),
    ...(cascade && { cascade }),
  };
}

function readName(node: Node): string {
  if ('List' in node) return readObjectName(readWords(node.List.items));
  const routine = open(node, 'ObjectWithArgs');
  // No function has parameters, so `f` and `f()` are the same one.
  ignore(routine.args_unspecified);
  if (routine.objfuncargs) refuse('a function with parameters');
  return readObjectName(readWords(routine.objname));
}
