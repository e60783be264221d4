import type { Versions } from './known-bug.js';

/** From one version up to the first fix, and in each later fix's own branch up to that fix. */
export function until(from: string, ...fixes: string[]): Versions[] {
  return fixes.map((before, at) => ({ from: at === 0 ? from : `${parseInt(before)}.0`, before }));
}
