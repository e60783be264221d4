/**
 * A sketch is the outline of a trace, drawn by fast-check: its features, its settings and its moves.
 * It holds no names or values, which depend on the state that each move finds.
 */
import fc from 'fast-check';
import { STRATEGIES, type Settings } from '../language/settings.js';
import { FEATURES, type Feature, type Profile } from './features.js';
import { MOVES, type Move } from './moves.js';

export interface Sketch {
  readonly features: readonly Feature[];
  readonly settings: Settings;
  readonly moves: readonly { readonly move: Move; readonly seed: number }[];
}

const LOADS: readonly Feature[] = ['copy', 'copy', 'copy', 'insertSelect', 'insertValues', 'ctas'];

function featureSets({ without = [] }: Profile): fc.Arbitrary<Feature[]> {
  const allowed = FEATURES.filter((feature) => !without.includes(feature));
  const loads = LOADS.filter((feature) => allowed.includes(feature));
  const draws = fc.uint8Array({ minLength: allowed.length, maxLength: allowed.length });
  // Some traces are sparse and some are rich. Each has at least one kind of load.
  return fc
    .tuple(fc.constantFrom(...loads), fc.constantFrom(160, 128, 80), draws)
    .map(([load, bar, drawn]) =>
      allowed.filter((feature, at) => feature === load || drawn[at]! >= bar),
    );
}

/** Limits so small that a short trace crosses every one of them. */
const shrunkenSettings: fc.Arbitrary<Settings> = fc.record(
  {
    'bulkcheck.strategy': fc.constantFrom(...STRATEGIES),
    'bulkcheck.visibility_records': fc.constantFrom('inline', 'inline', 'separate'),
    'bulkcheck.batch_rows': fc.constantFrom(1, 2, 3, 2, 3, 4, 5, 8, 16, 1000),
    'bulkcheck.batch_bytes': fc.constantFrom(65_535, 65_535, 9000, 1000, 200, 40),
    'bulkcheck.batch_buffers': fc.constantFrom(32, 1, 2, 3),
    'bulkcheck.recheck_rows': fc.constantFrom(1, 2, 4, 8, 20),
    'bulkcheck.pool_pages': fc.constantFrom(64, 4, 5, 8),
    'bulkcheck.chunk_bytes': fc.constantFrom(65_536, 4096, 256, 17, 3),
  },
  { noNullPrototype: true },
);

export function sketches(profile: Profile): fc.Arbitrary<Sketch> {
  const settings = profile.limits === 'shrunken' ? shrunkenSettings : fc.constant({});
  return featureSets(profile).chain((drawn) => {
    const possible = MOVES.filter(
      ({ needs }) => needs?.some((need) => drawn.includes(need)) ?? true,
    );
    const move = fc.oneof(
      ...possible.map((each) => ({ weight: each.weight * 10, arbitrary: fc.constant(each) })),
    );
    const moves = fc.array(fc.record({ move, seed: fc.noBias(fc.nat()) }), {
      minLength: 6,
      maxLength: 22,
      size: 'max',
    });
    return fc.record({ features: fc.constant(drawn), settings, moves });
  });
}
