import { SqlError, Unsupported } from '../../traces/errors.js';
import { VARIABLE } from '../../traces/values/type.js';
import type { Attribute } from './attribute.js';
import { locateColumns } from './reader.js';
import { Slots } from './slots.js';

/** TOAST leaves alone a value of at most 24 bytes, its 1-byte header included. */
const MAX_UNTOASTED_PAYLOAD_BYTES = 23;

/**
 * The error for a tuple that no page can hold. PostgreSQL would first compress its long values or
 * move them out of line, and the engine does neither, so only a tuple without any is known to fail.
 */
export function oversizeError(
  attributes: readonly Attribute[],
  bytes: Buffer,
  tuple: number,
): Error {
  const row = new Slots(attributes.map(({ type }) => type));
  locateColumns(attributes, attributes.length, bytes, tuple, row);
  const hasLongValue = attributes.some(
    ({ widthBytes }, i) =>
      widthBytes === VARIABLE && row.ends[i]! - row.starts[i]! > MAX_UNTOASTED_PAYLOAD_BYTES,
  );
  return hasLongValue
    ? new Unsupported('a row that needs TOAST')
    : new SqlError('programLimitExceeded');
}
