import seedrandom from 'seedrandom';

/** Decides what becomes of each unsynced change when the power fails. */
export interface PowerLoss {
  /** Whether the next change reaches the disk at all. */
  survives(): boolean;
  /** Whether a surviving write is torn, so that `survives` is asked again for each sector. */
  tears(): boolean;
}

export const NO_LOSS: PowerLoss = { survives: () => true, tears: () => false };

/** With no seed, every unsynced change is lost. */
export function powerLoss(diskSeed: number | undefined): PowerLoss {
  if (diskSeed === undefined) return { survives: () => false, tears: () => false };
  const random = seedrandom.alea(`disk ${diskSeed}`);
  // A fixed rate would hardly ever keep most of a long list of changes, or lose most of it.
  const survivalRate = Math.min(1, 0.1 + random());
  const tearRate = random() / 2;
  return { survives: () => random() < survivalRate, tears: () => random() < tearRate };
}
