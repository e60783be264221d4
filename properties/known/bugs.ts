/** docs/postgres-bugs.md gives the evidence for each. */
import { AMCHECK_BUGS } from './amcheck.js';
import { COPY_BUGS } from './copy.js';
import { GENERATED_COLUMN_BUGS } from './generated-columns.js';
import type { KnownBug } from './known-bug.js';
import { PARTITION_BUGS } from './partitions.js';
import { RECOVERY_BUGS } from './recovery.js';
import { VIEW_BUGS } from './views.js';

export const KNOWN_BUGS: readonly KnownBug[] = [
  ...COPY_BUGS,
  ...PARTITION_BUGS,
  ...RECOVERY_BUGS,
  ...GENERATED_COLUMN_BUGS,
  ...VIEW_BUGS,
  ...AMCHECK_BUGS,
];
