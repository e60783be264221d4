/** How a throwaway server and its sessions are set up. */
import { DEFAULT_SETTINGS, type Settings } from '../../../traces/language/settings.js';
import { restartSettings } from '../server-settings.js';

const SERVER = [
  // Only the process ever dies, so what the kernel has been given is safe.
  'fsync=off',
  // Nothing runs but the trace, so that it takes the same course each time.
  'autovacuum=off',
  'checkpoint_timeout=1d',
  'wal_writer_delay=10s',
  'max_parallel_workers_per_gather=0',
  // A server that recovered by itself would hide its death.
  'restart_after_crash=off',
  // A small server starts sooner, and every crash starts one.
  'shared_buffers=16MB',
  'max_connections=24',
  // A reset drops all of a trace's relations in one transaction.
  'max_locks_per_transaction=1024',
  // The log then holds starts and deaths, and not the errors that traces provoke.
  'log_min_messages=log',
  'log_checkpoints=off',
  'log_line_prefix=',
];

/** One statement runs at a time, so a lock that is not free at once never will be. */
const LOCK_TIMEOUT_MS = 2;

export function serverConfiguration(settings: Settings, release: number): string[] {
  return [...SERVER, ...(release >= 11 ? ['jit=off'] : []), ...restartSettings(settings)];
}

export function sessionConfiguration(
  settings: Settings,
  release: number,
  timeoutMs: number,
): string[] {
  const threshold = settings.wal_skip_threshold ?? DEFAULT_SETTINGS.wal_skip_threshold;
  return [
    `lock_timeout=${LOCK_TIMEOUT_MS}`,
    `statement_timeout=${timeoutMs}`,
    'client_min_messages=error',
    ...(release >= 13 ? [`wal_skip_threshold=${threshold}`] : []),
  ];
}
