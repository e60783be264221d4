import type { Operation, OperationOf } from '../../traces/language/operation.js';

const LOAD_KINDS = ['insertValues', 'insertSelect', 'copy', 'createTableAs'] as const;

export type Load = OperationOf<(typeof LOAD_KINDS)[number]>;

export function isLoad(operation: Operation): operation is Load {
  return LOAD_KINDS.some((kind) => kind === operation.kind);
}
