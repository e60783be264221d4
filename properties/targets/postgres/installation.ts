/** One build of PostgreSQL's server programs. */
import { type SpawnSyncOptions, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { TargetUnavailable } from '../target.js';

export interface Installation {
  readonly binDir: string;
  /** Such as `15.4`. A development build counts as its release's `.0`. */
  readonly version: string;
  /** As the server spells it, such as `19devel`. */
  readonly label: string;
  readonly release: number;
}

/** Runs a short-lived program to its end, and returns what it prints. */
export function outputOf(program: string, args: string[], options?: SpawnSyncOptions): string {
  const { error, status, signal, stdout, stderr } = spawnSync(program, args, options);
  if (status === 0) return stdout.toString().trim();
  const reason = error?.message ?? (stderr.toString().trim() || `it ended by ${signal ?? status}`);
  throw new TargetUnavailable(`cannot run ${program}: ${reason}`);
}

const OLDEST_RELEASE = 10;

export function findInstallation(pgBin?: string): Installation {
  const installation = identify(pgBin);
  const { binDir, label, release } = installation;
  if (release >= OLDEST_RELEASE) return installation;
  const need = `bulkcheck needs release ${OLDEST_RELEASE} or later`;
  throw new TargetUnavailable(`${binDir} holds PostgreSQL ${label}, and ${need}`);
}

function identify(pgBin?: string): Installation {
  try {
    const binDir = resolve(pgBin ?? outputOf('pg_config', ['--bindir']));
    const banner = outputOf(join(binDir, 'postgres'), ['--version']);
    const [, label = '', major, minor = '0'] =
      /\(PostgreSQL\) ((\d+)(?:\.(\d+))?\S*)/.exec(banner) ?? [];
    if (major === undefined) throw new TargetUnavailable(`${binDir} holds no PostgreSQL server`);
    return { binDir, version: `${major}.${minor}`, label, release: Number(major) };
  } catch (cause) {
    if (!(cause instanceof TargetUnavailable)) throw cause;
    const advice = 'Install PostgreSQL, or name the directory of its programs with --pg-bin';
    throw new TargetUnavailable(`${cause.message}. ${advice}`, { cause });
  }
}

export function extensionsOf({ binDir }: Installation): (name: string) => boolean {
  const directory = join(outputOf(join(binDir, 'pg_config'), ['--sharedir']), 'extension');
  return (name) => existsSync(join(directory, `${name}.control`));
}
