/** A throwaway cluster: one private directory that holds the data and the only socket. */
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { atExit } from '../../at-exit.js';
import { outputOf } from './installation.js';
import { Postmaster } from './postmaster.js';

interface Address {
  readonly host: string;
  readonly port: number;
  readonly user: string;
  readonly database: string;
  readonly ssl: false;
}

const EXIT_WAIT_SECONDS = 5;

/** PostgreSQL refuses to run as root. */
function unprivileged(): { uid: number; gid: number } | undefined {
  if (process.geteuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(outputOf('id', [flag, 'nobody']));
  return { uid: id('-u'), gid: id('-g') };
}

export class Cluster {
  private readonly owner = unprivileged();
  private readonly directory = mkdtempSync(resolve(tmpdir(), 'bulkcheck-pg-'));
  private readonly cancelAtExit = atExit(() => this.removeNow());
  private readonly spawnOptions = {
    ...this.owner,
    cwd: this.directory,
    // The PG variables describe the user's own servers.
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('PG'))),
  };
  private latest: Postmaster | undefined;

  /** The port only names the socket's file. */
  readonly address: Address = {
    host: this.directory,
    port: 5432,
    user: 'postgres',
    database: 'postgres',
    ssl: false,
  };
  readonly dataDir = join(this.directory, 'data');

  constructor(
    private readonly binDir: string,
    private readonly timeoutMs: number,
  ) {}

  get postmaster(): Postmaster {
    assert(this.latest, 'the server has been started');
    return this.latest;
  }

  get log(): string[] {
    return this.latest?.log ?? [];
  }

  initialise(): void {
    if (this.owner) chownSync(this.directory, this.owner.uid, this.owner.gid);
    const flags = ['-N', '-U', this.address.user, '-A', 'trust', '-E', 'UTF8', '--locale=C'];
    outputOf(join(this.binDir, 'initdb'), [...flags, '-D', 'data'], this.spawnOptions);
  }

  /** Resolves when the server takes connections, which is after any recovery. */
  async start(configuration: readonly string[]): Promise<void> {
    const socketOnly = ['listen_addresses=', `unix_socket_directories="${this.directory}"`];
    const flags = [...configuration, ...socketOnly].flatMap((setting) => ['-c', setting]);
    const args = ['-D', 'data', '-p', String(this.address.port), ...flags];
    this.latest = new Postmaster(join(this.binDir, 'postgres'), args, this.spawnOptions);
    await this.latest.ready(this.timeoutMs);
  }

  /** With a clean shutdown, which loses nothing that a crash would, such as unlogged rows. */
  async restart(configuration: readonly string[]): Promise<void> {
    await this.postmaster.stop(this.timeoutMs);
    await this.start(configuration);
  }

  async remove(): Promise<void> {
    await this.latest?.kill();
    this.removeNow();
    this.cancelAtExit();
  }

  private removeNow(): void {
    if (this.latest?.isRunning) {
      const stop = ['stop', '-w', '-t', String(EXIT_WAIT_SECONDS), '-m', 'immediate', '-D', 'data'];
      const { status } = spawnSync(join(this.binDir, 'pg_ctl'), stop, this.spawnOptions);
      // pg_ctl cannot stop a server that hangs, or find one that has yet to write its pid file.
      if (status !== 0) this.latest.killOutright();
    }
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 3 });
  }
}
