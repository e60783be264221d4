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

const LOADS: readonly Feature[] = ['copy', 'insertValues', 'insertSelect', 'ctas'];

const features = fc
  .tuple(fc.constantFrom(...LOADS), ...FEATURES.map(() => fc.nat(4)))
  .map(([load, ...draws]) => FEATURES.filter((feature, at) => feature === load || draws[at]! >= 2));

/** Limits so small that a short trace crosses every one of them. */
const shrunkenSettings: fc.Arbitrary<Settings> = fc.record(
  {
    'bulkcheck.strategy': fc.constantFrom(...STRATEGIES),
    'bulkcheck.batch_rows': fc.constantFrom(1, 2, 3, 4, 5, 8, 16, 1000),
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
  return features.chain((drawn) => {
    const possible = Object.values<Move>(MOVES).filter(
      ({ needs }) => !needs || drawn.includes(needs),
    );
    const move = fc.oneof(
      ...possible.map((each) => ({ weight: each.weight * 10, arbitrary: fc.constant(each) })),
    );
    const moves = fc.array(fc.record({ move, seed: fc.noBias(fc.nat()) }), {
      minLength: 6,
      maxLength: 26,
      size: 'max',
    });
    return fc.record({ features: fc.constant(drawn), settings, moves });
  });
}
