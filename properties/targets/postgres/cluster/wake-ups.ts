/**
 * A backend polls in two places, with sleeps that would take most of a trace's time:
 *
 *   VACUUM       100 sleeps of 50 ms, for the lock that it needs to cut a table short beside a reader
 *   CHECKPOINT   before release 12, sleeps of 100 ms until the checkpointer is done
 *
 * SIGUSR1 ends a sleep and asks for nothing else.
 */
import type { Statement } from '../../../../traces/language/operation.js';
import { signalProcess } from '../../watchdog.js';
import type { Connection } from '../client/connection.js';

const WAKE_INTERVAL_MS = 2;

export function withWakeUps<T>(
  { backendPid }: Connection,
  { kind }: Pick<Statement, 'kind'>,
  release: number,
  answer: Promise<T>,
): Promise<T> {
  const polls = kind === 'vacuum' || (kind === 'checkpoint' && release < 12);
  if (!polls) return answer;
  const timer = setInterval(() => signalProcess(backendPid, 'SIGUSR1'), WAKE_INTERVAL_MS);
  return answer.finally(() => clearInterval(timer));
}
