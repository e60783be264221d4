import type { Operation } from '../language/operation.js';
import { readInput } from './input.js';

/** The operation with a COPY's file read into it, so that a saved trace needs no other file. */
export function inlineFile(operation: Operation): Operation {
  if (operation.kind !== 'copy' || operation.data.kind !== 'file') return operation;
  return { ...operation, data: { kind: 'inline', bytes: readInput(operation.data.path) } };
}
