/** The settings and schemas of a throwaway server. */
import {
  type Settings,
  type WitnessFeature,
  withoutFixed,
  witnessOf,
} from '../../../../traces/language/settings.js';
import type { Configuration } from '../../configuration/load.js';
import { LOG_SETTINGS } from '../client/log.js';
import {
  accessMethodSettings,
  restartSettings,
  searchPath,
  sessionSettings,
  settingsOf,
} from '../client/server-settings.js';

/** A reset drops it whole, which leaves alone what a set-up script has made in any other. */
export const TRACE_SCHEMA = 'bulkcheck';
export const SET_UP_SCHEMA = 'public';

const SERVER = [
  // Nothing runs but the trace, so that it takes the same course each time.
  'autovacuum=off',
  'checkpoint_timeout=1d',
  'wal_writer_delay=10s',
  'max_parallel_workers_per_gather=0',
  // A small server starts sooner, and every crash starts one.
  'shared_buffers=16MB',
  'max_connections=24',
  'max_logical_replication_workers=0',
  'max_prepared_transactions=1',
  // A reset drops all of a trace's relations in one transaction.
  'max_locks_per_transaction=1024',
  'log_checkpoints=off',
  'min_wal_size=32MB',
];

/** We see the server's health through these, so a configuration file's values for them give way. */
const MONITORING = [
  'client_min_messages=warning',
  // A server that recovered by itself would hide its death.
  'restart_after_crash=off',
  // Before release 14, this also shows that a backend is waiting for a COPY's data.
  'track_activities=on',
];

/** A set-up script can change these for the database or the role, so each session sets them again. */
const SET_AGAIN =
  /^(client_min_messages|log_min_messages|log_error_verbosity|lc_messages|track_activities)=/;

/** One statement runs at a time, so a lock that is not free at once never will be. */
const LOCK_TIMEOUT_MS = 2;
/** Under forced parallel plans, a trigger that counts a table starts a process for every row. */
const PARALLEL_SLOWDOWN = 10;

export function startSettings(settings: Settings, release: number): string[] {
  const { shared_buffers } = settings;
  const witness = witnessOf(settings);
  // A checkpoint must not recycle the records that are yet to be counted, or sent to a standby.
  const segments = witness === 'standby' ? 8 : 1;
  return [
    // Where only the process dies, what the kernel has been given is safe.
    `fsync=${witness === 'powerLoss' ? 'on' : 'off'}`,
    ...SERVER,
    ...MONITORING,
    ...(release >= 11 ? ['jit=off'] : []),
    release >= 13 ? `wal_keep_size=${16 * segments}MB` : `wal_keep_segments=${segments}`,
    ...restartSettings(settings),
    ...(shared_buffers === undefined ? [] : [`shared_buffers=${shared_buffers}`]),
  ];
}

/** For the session at the far end of `SERVER loopback`. It has the server's settings, as ours do. */
export const LOOPBACK_SETTINGS = [
  `lock_timeout=${LOCK_TIMEOUT_MS}`,
  ...[...LOG_SETTINGS, ...MONITORING].filter((each) => SET_AGAIN.test(each)),
];

/** Only the choice that is not the release's own has a flag in every release. */
function initdbFlags({ data_checksums }: Settings, release: number): string[] {
  if (release >= 18) return data_checksums === 'off' ? ['--no-data-checksums'] : [];
  return data_checksums === 'on' ? ['--data-checksums'] : [];
}

export interface ClusterSettings {
  readonly witness?: WitnessFeature | undefined;
  readonly initdb: readonly string[];
  readonly server: readonly string[];
  readonly session: readonly string[];
  /** For an answer that even the statement timeout does not bring. */
  readonly answerTimeoutMs: number;
}

/** Of two values for one name, the server takes the later, and a session's over its own. */
export function clusterSettings(
  asked: Settings,
  release: number,
  timeoutMs: number,
  schema: string,
  configuration: Configuration | undefined,
): ClusterSettings {
  const fixed = [...LOG_SETTINGS, ...MONITORING];
  const settings = withoutFixed(asked, [...(configuration?.serverSettings.keys() ?? [])]);
  const configured = settingsOf(configuration, release).map((pair) => pair.join('='));
  const users = except(configured, fixed);
  const limitMs = Math.ceil(timeoutMs * (settings.debug_parallel_query ? PARALLEL_SLOWDOWN : 1));
  const timeouts = [`lock_timeout=${LOCK_TIMEOUT_MS}`, `statement_timeout=${limitMs}`];
  return {
    witness: witnessOf(settings),
    initdb: initdbFlags(settings, release),
    // A session cannot start with an access method that is yet to be set up, where a server can.
    server: [...startSettings(settings, release), ...users, ...accessMethodSettings(configuration)],
    session: [
      ...except([...timeouts, ...sessionSettings(settings, release)], users),
      ...fixed.filter((each) => SET_AGAIN.test(each)),
      `search_path=${searchPath(schema, SET_UP_SCHEMA)}`,
    ],
    answerTimeoutMs: Math.ceil(limitMs * 1.5) + 1000,
  };
}

/** Those of `settings` whose names none of `others` has. */
function except(settings: readonly string[], others: readonly string[]): string[] {
  const nameOf = (setting: string): string => setting.split('=', 1)[0]!;
  return settings.filter((each) => !others.map(nameOf).includes(nameOf(each)));
}
