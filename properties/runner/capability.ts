/** The generator stays within a subject's profile. A saved trace may not, and is then refused. */
import { Unsupported } from '../../traces/errors.js';
import type { Profile } from '../../traces/generate/features.js';
import { type Operation, WRITER } from '../../traces/language/operation.js';
import { expressionsOf } from '../../traces/language/select.js';
import type { Trace } from '../../traces/language/trace.js';
import type { Subject } from '../targets/subject.js';
import { RefusedOperation } from './refused.js';

export function refuseUnlessCapable({ name, profile }: Subject, { operations }: Trace): void {
  for (const [index, operation] of operations.entries()) {
    const construct = constructBeyond(profile, operation);
    if (construct) throw new RefusedOperation(index, new Unsupported(`on ${name}, ${construct}`));
  }
}

function constructBeyond(profile: Profile, operation: Operation): string | undefined {
  const { without = [], release = 0 } = profile;
  if (operation.kind === 'connection' && operation.id !== WRITER && without.includes('readers')) {
    return 'a further connection';
  }
  // From 17 the view's query runs with a search path on which the function cannot find its table.
  if (release >= 17 && operation.kind === 'createTableAs' && operation.form === 'matview') {
    const calls = expressionsOf(operation.query).some(({ kind }) => kind === 'userCall');
    if (calls) return `a function call in a materialized view (PostgreSQL ${release})`;
  }
  return undefined;
}
