/**
 * The model follows PostgreSQL 15. Another release may lack a feature, or do something else on
 * purpose. The model has no answer for a statement that meets such a difference on that release.
 */
import type { Occasion } from './differences/difference.js';
import { EARLIER } from './differences/earlier.js';
import { LATER } from './differences/later.js';

export const MODEL_RELEASE = 15;

const DIFFERENCES = [...EARLIER, ...LATER];

export function differenceOn(release: number, occasion: Occasion): string | undefined {
  const found = DIFFERENCES.find(
    ({ releases: [first, last], meets }) => release >= first && release <= last && meets(occasion),
  );
  return found && `PostgreSQL ${release}, unlike ${MODEL_RELEASE}, ${found.what}`;
}
