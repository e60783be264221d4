/** Known bugs of inserting through a view. */
import type { KnownBug } from './known-bug.js';
import { until } from './versions.js';

export const VIEW_BUGS: readonly KnownBug[] = [
  {
    name: 'view-rows-ignore-table-default',
    affects: until('10.0', '10.8', '11.3'),
    signature: /^(outcome|final-state)\//,
    matches: ({ trace: { operations } }) =>
      operations.some(
        (insert) =>
          insert.kind === 'insertValues' &&
          insert.rows.length > 1 &&
          insert.rows.flat().includes('default') &&
          operations.some((each) => each.kind === 'createView' && each.view === insert.table),
      ),
  },
];
