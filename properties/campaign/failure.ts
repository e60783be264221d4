/** From a divergence to the files that someone can replay. */
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../traces/errors.js';
import { traceToJson } from '../../traces/files/json.js';
import { type KnownBug, recognise } from '../known/known-bug.js';
import { reproducer } from '../report/reproducer.js';
import { traceFingerprint } from '../runner/digest.js';
import type { Counterexample } from '../shrink/shrink.js';
import { shrinkOn } from '../shrink/subject.js';
import { type Subject, titleOf } from '../targets/subject.js';

export interface SavedFailure extends Counterexample {
  readonly jsonPath: string;
  readonly sqlPath: string;
  readonly knownBug?: KnownBug;
}

export interface SaveOptions {
  readonly directory: string;
  readonly shrinkLimitMs: number;
}

export async function shrinkAndSave(
  original: Counterexample,
  subject: Subject,
  { directory, shrinkLimitMs }: SaveOptions,
): Promise<SavedFailure> {
  const stem = join(directory, nameOf(original));
  const paths = { jsonPath: `${stem}.json`, sqlPath: `${stem}.sql` };
  const save = (failure: Counterexample): SavedFailure => {
    const json = traceToJson(failure.trace);
    const sql = reproducer(failure, titleOf(subject));
    try {
      mkdirSync(directory, { recursive: true });
      writeFileSync(paths.jsonPath, json);
      writeFileSync(paths.sqlPath, sql);
    } catch (cause) {
      throw new InputError(`${directory}: cannot save the failure: ${String(cause)}`, { cause });
    }
    return { ...failure, ...paths };
  };

  // Shrinking may be interrupted, or kill the target for good, and the finding must outlive that.
  save(original);
  const shrunk = await shrinkOn(subject, original, { limitMs: shrinkLimitMs });
  return { ...save(shrunk), knownBug: recognise(subject.knownBugs ?? [], shrunk) };
}

export function discard({ jsonPath, sqlPath }: SavedFailure): void {
  for (const path of [jsonPath, sqlPath]) rmSync(path);
}

/** The hash keeps one campaign from overwriting what another has found. */
function nameOf({ trace, finding }: Counterexample): string {
  const words = finding.signature.slice(0, 60).match(/[A-Za-z0-9]+/g) ?? [];
  return [...words, traceFingerprint(trace).slice(0, 8)].join('-');
}
