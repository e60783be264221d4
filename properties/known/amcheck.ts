/** Known bugs of the extension that checks a server's storage for us. */
import { messageOf } from './evidence.js';
import type { KnownBug } from './known-bug.js';
import { until } from './versions.js';

export const AMCHECK_BUGS: readonly KnownBug[] = [
  {
    name: 'amcheck-misses-plain-key',
    affects: until('11.0', '12.19', '13.15', '14.12', '15.7', '16.3'),
    signature: /^physical\/bt-index-check$/,
    matches: (failure) =>
      messageOf(failure).includes('lacks matching index tuple') &&
      failure.trace.operations.some(
        (operation) =>
          operation.kind === 'alterTable' &&
          operation.actions.some((each) => each.kind === 'setStorage' && each.storage === 'plain'),
      ),
  },
];
