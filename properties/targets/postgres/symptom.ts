/** Turns a server's failure into a finding's message: a stable first line, and then the log. */
import pg from 'pg';
import { InputError } from '../../../traces/errors.js';
import { alarmIn, deathIn } from './log.js';
import type { Postmaster } from './postmaster.js';

const LOST = /Connection terminated|not queryable|EPIPE|ECONNRESET|ECONNREFUSED|connect ENOENT/;
const TIMED_OUT = /Query read timeout|timeout expired|connection timeout/;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function died(cause: string | undefined): string {
  return cause === undefined ? 'the server died' : `the server died: ${cause}`;
}

/** A process may die or warn with no client to hear it, and a kill would then hide that. */
export function throwIfUnwell({ log, hasDied }: Postmaster): void {
  const death = deathIn(log);
  const symptom = hasDied || death !== undefined ? died(death) : alarmIn(log);
  if (symptom !== undefined) throw new Error(symptom);
}

export async function diagnose(cause: unknown, postmaster: Postmaster): Promise<Error> {
  if (cause instanceof InputError) return cause;
  const symptom = await symptomOf(cause, postmaster);
  return new Error([symptom, ...postmaster.log].join('\n'), { cause });
}

/** How a client hears of a death is a matter of timing, which must not reach a signature. */
async function symptomOf(error: unknown, postmaster: Postmaster): Promise<string> {
  const message = messageOf(error);
  if (TIMED_OUT.test(message)) return 'the server hangs';
  const isPanic = error instanceof pg.DatabaseError && error.severity === 'PANIC';
  if (!isPanic && !LOST.test(message) && !message.startsWith(died(undefined))) return message;
  await postmaster.lastWords();
  return died(deathIn(postmaster.log));
}
