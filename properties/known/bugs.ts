import type { KnownBug } from './known-bug.js';

export const KNOWN_BUGS: readonly KnownBug[] = [];
