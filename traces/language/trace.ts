import * as t from 'io-ts';
import { list, record } from './codec.js';
import { Operation } from './operation.js';
import { Settings } from './settings.js';

export const TRACE_VERSION = 1;

export const Trace = record({
  version: t.literal(TRACE_VERSION),
  settings: Settings,
  operations: list(Operation),
});
export type Trace = t.TypeOf<typeof Trace>;
