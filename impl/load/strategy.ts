import type { Load } from '../../traces/binder/plan.js';
import type { Strategy } from '../../traces/language/settings.js';
import { AdaptiveWriter } from './adaptive.js';
import { BufferedWriter } from './buffered.js';
import { SingleWriter } from './single.js';
import type { BatchLimits, Writer } from './writer.js';

/** Why a load must go row by row whatever the settings say, if it must. */
export function reasonForSingle(load: Load): string | undefined {
  return load.source.kind === 'values' ? 'INSERT VALUES is never batched' : undefined;
}

export function openWriter(strategy: Strategy, limits: BatchLimits): Writer {
  switch (strategy) {
    case 'single':
      return new SingleWriter();
    case 'adaptive':
      return new AdaptiveWriter(limits);
    case 'buffered':
      return new BufferedWriter(limits);
  }
}
