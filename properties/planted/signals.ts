const ENDINGS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/** While `work` runs, a request to end goes to `listener`, so that planted copies can be removed. */
export async function withSignalsHeld<T>(
  listener: (signal: NodeJS.Signals) => void,
  work: () => Promise<T>,
): Promise<T> {
  for (const signal of ENDINGS) process.on(signal, listener);
  try {
    return await work();
  } finally {
    for (const signal of ENDINGS) process.off(signal, listener);
  }
}
