const NAP_MS = 100;
/** Counted in naps, so that a machine which has slept does not take a thread for dead. */
const MAX_NAPS = 3000;

/**
 * Blocks until another thread changes a shared word. False after five minutes, since a blocked thread
 * cannot hear that the other has died.
 */
export function waitWhile(words: Int32Array, at: number, value: number): boolean {
  // A wake-up proves nothing: it may be a late one, for the word's earlier use.
  for (let naps = 0; naps < MAX_NAPS;) {
    const cause = Atomics.wait(words, at, value, NAP_MS);
    if (cause === 'not-equal') return true;
    if (cause === 'timed-out') naps++;
  }
  return false;
}
