import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach } from 'vitest';
import { scratchDirectory } from '../../../script.testing.js';

const { status, stdout } = spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' });
const isInstalled = status === 0 && existsSync(join(stdout.trim(), 'initdb'));

/** Skips the tests of the enclosing file or `describe`, aloud, where there is no server. */
export function needsPostgres() {
  const note = 'skipped: pg_config finds no PostgreSQL server';
  if (!isInstalled) console.warn(`Some tests are ${note}`);
  beforeEach(({ skip }) => skip(!isInstalled, note));
}

/** A TMPDIR that holds nothing but a test's own cluster, and that the server's user may enter. */
export function clusterParent(): string {
  const directory = scratchDirectory();
  chmodSync(directory, 0o755);
  return directory;
}

/** The one that runs, among its templates. */
export function clusterIn(parent: string) {
  const pidFileOf = (directory: string) => join(directory, 'data/postmaster.pid');
  const directories = readdirSync(parent).map((name) => join(parent, name));
  const directory = directories.find((one) => existsSync(pidFileOf(one))) ?? directories[0]!;
  const pid = parseInt(readFileSync(pidFileOf(directory), 'utf8'));
  return { directory, pid };
}
