/** Draws the settings of a real server. */
import type { Settings } from '../language/settings.js';
import { Dice } from './dice.js';

/** A restart costs as much as several traces, so consecutive ones share what needs one. */
const TRACES_PER_RESTART = 10;

export function serverSettings(seed: string, index: number, release = Infinity): Settings {
  const block = new Dice(`${seed}/${Math.floor(index / TRACES_PER_RESTART)}/server`);
  const own = new Dice(`${seed}/${index}/session`);
  const isMinimal = block.chance(0.4);
  const hasThreshold = isMinimal && release >= 13 && own.chance(0.7);
  return {
    ...(isMinimal && { wal_level: 'minimal', max_wal_senders: 0 }),
    // The thresholds lie among our tables' sizes.
    ...(hasThreshold && { wal_skip_threshold: own.pick([0, 0, 16, 64]) }),
    ...(block.chance(0.2) && { shared_buffers: block.pick([64, 128]) }),
    ...(own.chance(0.15) && { wal_consistency_checking: 'all' }),
    // Every read then starts a process, which makes a trace several times as slow.
    ...(own.chance(0.03) && { debug_parallel_query: 'on' }),
  };
}
