import type { Unsupported } from '../../traces/errors.js';

/** A trace leaves the language at this operation, so it has no right answer to check against. */
export class UnsupportedOperation extends Error {
  constructor(
    readonly index: number,
    cause: Unsupported,
  ) {
    super(cause.message, { cause });
  }
}
