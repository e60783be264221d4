/** On the user's server only our own sessions can be configured. */
import { InputError } from '../../../traces/errors.js';
import type { Settings } from '../../../traces/language/settings.js';
import type { Configuration } from '../../configuration/load.js';
import { sessionSettings } from '../server-settings.js';
import type { Survey } from './survey.js';

/** Whatever the server, the database, the role or PGOPTIONS say. Each applies where it exists. */
const ASSUMED = {
  client_encoding: 'UTF8',
  datestyle: 'ISO,MDY',
  bytea_output: 'hex',
  standard_conforming_strings: 'on',
  quote_all_identifiers: 'off',
  transform_null_equals: 'off',
  check_function_bodies: 'on',
  default_transaction_isolation: 'read committed',
  default_toast_compression: 'pglz',
  synchronous_commit: 'local',
  client_min_messages: 'warning',
  max_parallel_workers_per_gather: '0',
  synchronize_seqscans: 'off',
  jit: 'off',
  idle_in_transaction_session_timeout: '0',
  idle_session_timeout: '0',
  transaction_timeout: '0',
};

/** Traces wait this out whenever they expect a conflict, but autovacuum may hold a lock a while. */
export const TRACE_LOCK_TIMEOUT_MS = 250;

const WHEN_SET: Partial<Record<string, string>> = {
  internal: 'when the server is built',
  postmaster: 'by a restart',
  sighup: 'for the whole server',
};

export function assumedSettings({ settings }: Survey): string[] {
  return Object.entries(ASSUMED)
    .filter(([name]) => settings.has(name))
    .map(([name, value]) => `${name}=${value}`);
}

/** What no session can set is fine if the server has it, so one file serves both kinds of target. */
function refuseIfOutOfReach(survey: Survey, name: string, value: string, place: string): void {
  const setting = survey.settings.get(name.toLowerCase());
  const when = whenSet(survey, name);
  if (when === undefined || setting?.value === value) return;
  throw new InputError(
    `${place}: ${name} is "${setting?.value}" on this server and can change only ${when}; ` +
      'change it there, or use --target postgres',
  );
}

/** Nothing, if a session can set it. */
function whenSet({ settings }: Survey, name: string): string | undefined {
  return WHEN_SET[settings.get(name.toLowerCase())?.context ?? 'user'];
}

export function configuredSettings(survey: Survey, configuration?: Configuration): string[] {
  if (configuration === undefined) return [];
  return [...configuration.serverSettings].flatMap(([name, value]) => {
    refuseIfOutOfReach(survey, name, value, `${configuration.path}: serverSettings`);
    return whenSet(survey, name) ? [] : [`${name}=${value}`];
  });
}

/** A trace that asks for what it cannot have would pass without having been tried. */
export function traceSettings(survey: Survey, settings: Settings): string[] {
  for (const [name, value] of Object.entries(settings)) {
    if (value !== undefined)
      refuseIfOutOfReach(survey, name, String(value), `@set ${name}=${value}`);
  }
  return sessionSettings(settings, survey.release);
}
