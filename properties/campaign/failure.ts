/** From a divergence to the files that someone can replay. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../traces/errors.js';
import { traceToJson } from '../../traces/files/json.js';
import { reproducer } from '../report/reproducer.js';
import { traceFingerprint } from '../runner/digest.js';
import { type Counterexample, shrink } from '../shrink/shrink.js';
import type { Subject } from '../targets/subject.js';

export interface SavedFailure extends Counterexample {
  readonly jsonPath: string;
  readonly sqlPath: string;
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
    const sql = reproducer(failure, subject.name);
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
  const deadline = performance.now() + shrinkLimitMs;
  return save(await shrink(original, subject.target, () => performance.now() >= deadline));
}

/** The hash keeps one campaign from overwriting what another has found. */
function nameOf({ trace, finding }: Counterexample): string {
  const words = finding.signature.slice(0, 60).match(/[A-Za-z0-9]+/g) ?? [];
  return [...words, traceFingerprint(trace).slice(0, 8)].join('-');
}
