import { integerFrom } from './cli/arguments.js';

export const SEED = process.env.BULKCHECK_SEED || 'suite';
export const TRACES = integerFrom(1)(process.env.BULKCHECK_TRACES || '200');
