/** What PostgreSQL 15's `pg_waldump --stats=record` calls a record's type. */
import { baseType, INIT_PAGE } from '../wal/record-types.js';

const TRANSACTION = 1;

interface Manager {
  readonly name: string;
  /** By the top four bits of the info byte. */
  readonly types: Readonly<Record<number, string>>;
}

const MANAGERS: Readonly<Record<number, Manager>> = {
  0: {
    name: 'XLOG',
    types: { 0: 'CHECKPOINT_SHUTDOWN', 1: 'CHECKPOINT_ONLINE', 3: 'NEXTOID', 11: 'FPI' },
  },
  [TRANSACTION]: { name: 'Transaction', types: { 0: 'COMMIT', 2: 'ABORT' } },
  2: { name: 'Storage', types: { 1: 'CREATE' } },
  9: { name: 'Heap2', types: { 1: 'PRUNE', 3: 'FREEZE_PAGE', 4: 'VISIBLE', 5: 'MULTI_INSERT' } },
  10: { name: 'Heap', types: { 0: 'INSERT', 1: 'DELETE' } },
  15: { name: 'Sequence', types: { 0: 'LOG' } },
  21: { name: 'LogicalMessage', types: { 0: 'MESSAGE' } },
};

/** An insert that starts a page is a type of its own. A commit that has lists is not. */
export function countedType(type: number): number {
  return type >> 8 === TRANSACTION ? baseType(type) : type;
}

export function recordName(type: number): string {
  const { name, types }: Manager = MANAGERS[type >> 8] ?? { name: `rmgr ${type >> 8}`, types: {} };
  const nameOf = (info: number): string | undefined => types[(info >> 4) & 0xf];
  const starting = type & INIT_PAGE ? nameOf(baseType(type))?.concat('+INIT') : undefined;
  return `${name}/${nameOf(type) ?? starting ?? `UNKNOWN (${(type & 0xf0).toString(16)})`}`;
}
