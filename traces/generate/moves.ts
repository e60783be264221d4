/** A move adds an operation, or a few that belong together, to fit the state that it finds. */
import type { Draft } from './draft.js';
import type { Feature } from './features.js';
import { addLoad, copy, createTableAs, frozenCopy, insertSelect, insertValues } from './loads.js';
import { addMistake } from './mistakes.js';
import { addLatePartition } from './partitions.js';
import { read } from './queries.js';
import { createTable } from './tables.js';

export interface Move {
  readonly weight: number;
  readonly needs?: Feature;
  readonly play: (draft: Draft) => unknown;
}

export const MOVES = {
  copy: { weight: 10, needs: 'copy', play: (draft) => addLoad(draft, copy) },
  insertValues: { weight: 3, needs: 'insertValues', play: (draft) => addLoad(draft, insertValues) },
  insertSelect: { weight: 5, needs: 'insertSelect', play: (draft) => addLoad(draft, insertSelect) },
  createTableAs: { weight: 3, needs: 'ctas', play: createTableAs },
  frozenLoad: { weight: 3, needs: 'freeze', play: frozenLoad },
  createTable: { weight: 2, play: createTable },
  latePartition: { weight: 1, needs: 'range', play: addLatePartition },
  truncate: { weight: 1.5, needs: 'truncate', play: truncate },
  transaction: { weight: 6, needs: 'transactions', play: beginOrEnd },
  checkpoint: {
    weight: 2,
    needs: 'checkpoint',
    play: (draft) => draft.add({ kind: 'checkpoint' }),
  },
  read: { weight: 3, needs: 'reads', play: read },
  mistake: { weight: 1.5, needs: 'badStatements', play: addMistake },
} as const satisfies Record<string, Move>;

export function beginOrEnd(draft: Draft): void {
  if (draft.status === 'idle') draft.add({ kind: 'begin' });
  else draft.add({ kind: draft.dice.chance(0.7) ? 'commit' : 'rollback' });
}

function truncate(draft: Draft): void {
  const tables = [draft.table(), draft.dice.chance(0.2) ? draft.table() : undefined];
  const names = tables.flatMap((table) => (table === undefined ? [] : [table.name]));
  if (names.length > 0) draft.add({ kind: 'truncate', tables: names });
}

/** FREEZE needs new storage, which chance alone would seldom provide. */
function frozenLoad(draft: Draft): void {
  const { dice } = draft;
  const began = draft.status === 'idle' && draft.add({ kind: 'begin' });
  const before = draft.catalog;
  if (dice.chance(0.3)) createTable(draft);
  let leaf = draft.table((table) => !table.partitionBy && !before.tables.has(table.name));
  if (leaf === undefined) {
    leaf = draft.table((table) => !table.partitionBy);
    if (leaf !== undefined) draft.add({ kind: 'truncate', tables: [leaf.name] });
  }
  if (dice.chance(0.2)) addLoad(draft, insertValues, leaf);
  do addLoad(draft, frozenCopy, leaf);
  while (draft.status === 'open' && dice.chance(0.3));
  if (began && dice.chance(0.7)) beginOrEnd(draft);
}
