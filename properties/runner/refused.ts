import type { InputError, Unsupported } from '../../traces/errors.js';

/** An operation has no outcome: it is outside the language, or its file cannot be read. */
export class RefusedOperation extends Error {
  constructor(
    readonly index: number,
    cause: Unsupported | InputError,
  ) {
    super(cause.message, { cause });
  }
}
