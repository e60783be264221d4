/** Where the trace of a command comes from, and how to point at a place in it. */
import { InputError } from '../../traces/errors.js';
import { inlineFile } from '../../traces/files/inline.js';
import { type LoadedTrace, loadTrace } from '../../traces/files/load.js';
import { RefusedOperation } from '../runner/refused.js';

/** The model takes only inline data, and a saved finding must need no other file. */
export async function loadInlined(path: string): Promise<LoadedTrace> {
  const { trace, placeOf } = await loadTrace(path);
  const operations = trace.operations.map((operation, index) => {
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
