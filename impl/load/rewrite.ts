import type { Table } from '../../traces/binder/catalog.js';
import type { ColumnValue } from '../../traces/binder/plan.js';
import type { Work } from '../work.js';

/**
 * Copies a leaf's rows into new storage, computing `fills` over each. It opens the old storage and
 * then calls `work.newStorage(leaf)` itself. It leaves the new storage's indexes unbuilt.
 */
export declare function rewriteRows(work: Work, leaf: Table, fills: readonly ColumnValue[]): void;
