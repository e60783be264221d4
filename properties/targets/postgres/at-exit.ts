const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs synchronous clean-up however the process ends, short of SIGKILL. Returns what calls it off. */
export function atExit(cleanUp: () => void): () => void {
  const onSignal = (signal: NodeJS.Signals): void => {
    // The listeners stay until the work is done, so that a second Ctrl-C cannot cut it short.
    cleanUp();
    cancel();
    // A shell stops its script only if the child really dies of the signal.
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  };
  const cancel = (): void => {
    process.off('exit', cleanUp);
    for (const signal of SIGNALS) process.off(signal, onSignal);
  };
  process.on('exit', cleanUp);
  for (const signal of SIGNALS) process.on(signal, onSignal);
  return cancel;
}
