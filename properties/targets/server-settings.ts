import { InputError } from '../../traces/errors.js';
import { DEFAULT_SETTINGS, type Settings } from '../../traces/language/settings.js';

/** Those of a trace's settings that PostgreSQL reads only when it starts, each as `name=value`. */
export function restartSettings(settings: Settings): string[] {
  const { wal_level = DEFAULT_SETTINGS.wal_level, max_wal_senders = 0 } = settings;
  if (wal_level === 'minimal' && max_wal_senders > 0) {
    throw new InputError('PostgreSQL takes wal_level=minimal only with max_wal_senders=0');
  }
  return [`wal_level=${wal_level}`, `max_wal_senders=${max_wal_senders}`];
}
