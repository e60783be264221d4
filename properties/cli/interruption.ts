import { atInterrupt, dieOf } from '../at-exit.js';

/**
 * The first Ctrl-C or SIGTERM aborts the signal, on which `work` is to report at once. The process
 * then cleans up and dies of that signal, as it does straight away at a second one.
 */
export async function withInterruption<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let received: NodeJS.Signals | undefined;
  const cancel = atInterrupt((signal) => {
    received = signal;
    controller.abort();
  });
  try {
    const value = await work(controller.signal);
    if (received === undefined) return value;
    await Promise.all([process.stdout, process.stderr].map(flushed));
    return dieOf(received);
  } finally {
    cancel();
  }
}

function flushed(stream: NodeJS.WriteStream): Promise<unknown> {
  return new Promise((resolve) => stream.write('', resolve));
}
