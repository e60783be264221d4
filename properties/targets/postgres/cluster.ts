/** A throwaway cluster: one private directory that holds the data and the only socket. */
import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { atExit } from './at-exit.js';
import { outputOf } from './installation.js';

export interface Address {
  readonly host: string;
  readonly port: number;
  readonly user: string;
  readonly database: string;
  readonly ssl: false;
}

const READY = 'database system is ready to accept connections';
const LOG_LINES_KEPT = 12;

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
  private postmaster: ChildProcess | undefined;

  /** The port only names the socket's file. */
  readonly address: Address = {
    host: this.directory,
    port: 5432,
    user: 'postgres',
    database: 'postgres',
    ssl: false,
  };
  /** The last lines that the server has written since it was ready, or since it was started. */
  log: string[] = [];

  constructor(
    private readonly binDir: string,
    private readonly timeoutMs: number,
  ) {}

  initialise(): void {
    if (this.owner) chownSync(this.directory, this.owner.uid, this.owner.gid);
    const flags = ['-N', '-U', this.address.user, '-A', 'trust', '-E', 'UTF8', '--locale=C'];
    outputOf(join(this.binDir, 'initdb'), [...flags, '-D', 'data'], this.spawnOptions);
  }

  /** Resolves when the server takes connections, which is after any recovery. */
  async start(configuration: readonly string[]): Promise<void> {
    const socketOnly = ['listen_addresses=', `unix_socket_directories="${this.directory}"`];
    const flags = [...configuration, ...socketOnly].flatMap((setting) => ['-c', setting]);
    const postmaster = spawn(
      join(this.binDir, 'postgres'),
      ['-D', 'data', '-p', String(this.address.port), ...flags],
      // Detached, so that Ctrl-C reaches us alone and never looks like a death of the server.
      { ...this.spawnOptions, detached: true, stdio: ['ignore', 'ignore', 'pipe'] },
    );
    this.postmaster = postmaster;
    postmaster.on('exit', () => (this.postmaster = undefined));
    this.log = [];
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((ready, fail) => {
      timer = setTimeout(() => fail(new Error('the server hangs as it starts')), this.timeoutMs);
      postmaster.on('error', fail);
      postmaster.on('close', () => fail(new Error('the server died as it started')));
      createInterface(postmaster.stderr).on('line', (line) => {
        this.log = line.endsWith(READY) ? [] : [...this.log, line].slice(-LOG_LINES_KEPT);
        if (line.endsWith(READY)) ready();
      });
    }).finally(() => clearTimeout(timer));
  }

  /** On SIGQUIT every process of the server exits at once, with no checkpoint and no flush. */
  async kill(): Promise<void> {
    const { postmaster } = this;
    if (postmaster?.kill('SIGQUIT')) await once(postmaster, 'close');
  }

  async remove(): Promise<void> {
    await this.kill();
    this.removeNow();
    this.cancelAtExit();
  }

  private removeNow(): void {
    if (this.postmaster) {
      const stop = ['stop', '-w', '-m', 'immediate', '-D', 'data'];
      const { status } = spawnSync(join(this.binDir, 'pg_ctl'), stop, this.spawnOptions);
      // pg_ctl cannot find a server so young that it has not written its pid file.
      if (status !== 0) this.postmaster.kill('SIGKILL');
    }
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 3 });
  }
}
