/**
 * Preloaded into a mutant's process, to end it before a runaway loop takes the machine's memory.
 * It watches from a thread, since such a loop never yields, and V8's own limit leaves out buffers.
 */
import { writeSync } from 'node:fs';
import { Worker, isMainThread } from 'node:worker_threads';

const LIMIT_BYTES = 2 ** 30;
const INTERVAL_MS = 100;

if (isMainThread) {
  new Worker(new URL(import.meta.url), { execArgv: [] }).unref();
} else {
  setInterval(() => {
    if (process.memoryUsage.rss() < LIMIT_BYTES) return;
    writeSync(2, `\nout of memory: over ${LIMIT_BYTES / 2 ** 20} MiB\n`);
    process.kill(process.pid, 'SIGKILL');
  }, INTERVAL_MS);
}
