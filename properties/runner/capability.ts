/** The generator stays within a subject's profile. A saved trace may not, and is then refused. */
import { Unsupported } from '../../traces/errors.js';
import type { Profile } from '../../traces/generate/features.js';
import { type Operation, WRITER } from '../../traces/language/operation.js';
import type { Trace } from '../../traces/language/trace.js';
import type { Subject } from '../targets/subject.js';
import { RefusedOperation } from './refused.js';

export function refuseUnlessCapable({ name, profile }: Subject, { operations }: Trace): void {
  for (const [index, operation] of operations.entries()) {
    const construct = constructBeyond(profile, operation);
    if (construct) throw new RefusedOperation(index, new Unsupported(`on ${name}, ${construct}`));
  }
}

function constructBeyond({ without = [] }: Profile, operation: Operation): string | undefined {
  if (operation.kind === 'connection' && operation.id !== WRITER && without.includes('readers')) {
    return 'a further connection';
  }
  return undefined;
}
