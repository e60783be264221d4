/** Where the trace of a command comes from, and how to point at a place in it. */
import { statSync } from 'node:fs';
import { InputError } from '../../traces/errors.js';
import { inlineFile } from '../../traces/files/inline.js';
import { readInput } from '../../traces/files/input.js';
import { type LoadedTrace, loadTrace } from '../../traces/files/load.js';
import { withoutOwnSteps } from '../report/own-reads.js';
import { RefusedOperation } from '../runner/refused.js';

/** The model takes only inline data, and a saved finding must need no other file. */
export async function loadInlined(path: string): Promise<LoadedTrace> {
  const { trace, placeOf } = await loadTrace(path);
  // It would pass, and so hide an export that has failed.
  if (trace.operations.length === 0)
    throw new InputError(`${path}: there are no operations to check`);
  // A pipe cannot be read twice. Its script fails all the same, at the read that it spells out.
  const script = statSync(path).isFile() ? readInput(path).toString() : '';
  const operations = withoutOwnSteps(trace.operations, script).map((operation, index) => {
    try {
      return inlineFile(operation);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      throw new InputError(`${placeOf(index)}: ${error.message}`, { cause: error });
    }
  });
  return { trace: { ...trace, operations }, placeOf };
}

/** Reports a refused operation as bad input, at its place. */
export async function locating<T>({ placeOf }: LoadedTrace, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof RefusedOperation)) throw error;
    throw new InputError(`${placeOf(error.index)}: ${error.message}`, { cause: error });
  }
}
