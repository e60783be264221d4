/** A throwaway cluster: a private directory that holds the data and the only socket. */
import assert from 'node:assert/strict';
// prettier-ignore
import {
  chownSync, copyFileSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { stringToSql } from '../../../../traces/sql/quote.js';
import { temporaryDirectory } from '../../watchdog.js';
import { Connection } from '../client/connection.js';
import { LOG_SETTINGS, warningKey } from '../client/log.js';
import { type Warning, throwIfAny } from '../client/warnings.js';
import { outputOf, serverProcessOptions } from './installation.js';
import { Postmaster } from './postmaster.js';
import type { JournalLibrary, Preload } from './power-loss/library.js';
import { Recording } from './power-loss/recording.js';

/** The server listens on no TCP port. This number only names its socket's file. */
const PORT = 5432;
const COPY_INPUT = '../copy-input';
export const WAL_SEGMENT = /^[\dA-F]{24}$/;
/** The limit on macOS. Linux allows four more. */
const MAX_SOCKET_PATH_BYTES = 103;

/** A foreign server takes a comma for the end of a host, and a tablespace's path may hold no quote. */
function isPlain(directory: string): boolean {
  const socketBytes = Buffer.byteLength(join(directory, `.s.PGSQL.${PORT}`));
  return socketBytes <= MAX_SOCKET_PATH_BYTES && !/[,']/.test(directory);
}

export class Cluster {
  private readonly processOptions = serverProcessOptions();
  private readonly directory = temporaryDirectory('pg');
  /** Under a long or odd TMPDIR, the socket and the tablespace have a directory of their own. */
  private readonly socketDirectory = isPlain(this.directory.path)
    ? this.directory
    : temporaryDirectory('socket', '/tmp');
  private readonly spawnOptions = { ...this.processOptions, cwd: this.directory.path };
  private latest: Postmaster | undefined;
  private journaling: { recording: Recording; preload: Preload } | undefined;
  private readonly journalPath = join(this.directory.path, 'journal');
  /** Warnings that the log need not report: a client has heard them, or they came before any trace. */
  private readonly accountedFor = new Set<string>();
  private readonly accountFor = (warning: Warning): unknown =>
    this.accountedFor.add(warningKey(warning));

  readonly address = {
    host: this.socketDirectory.path,
    port: PORT,
    user: 'postgres',
    database: 'postgres',
    ssl: false,
  };
  readonly dataDir = join(this.directory.path, 'data');

  constructor(
    private readonly binDir: string,
    private readonly timeoutMs: number,
  ) {}

  get postmaster(): Postmaster {
    assert(this.latest, 'the server has been started');
    return this.latest;
  }

  get recording(): Recording | undefined {
    return this.journaling?.recording;
  }

  get logLines(): string[] {
    return this.latest?.log.lines ?? [];
  }

  /** `choices` are further flags for initdb. */
  initialise(choices: readonly string[] = []): void {
    this.giveDirectories();
    const flags = ['-N', '-U', this.address.user, '-A', 'trust', '-E', 'UTF8', '--locale=C'];
    flags.push(...choices);
    // With a relative path, an initdb that outlives us cannot make the directory again.
    outputOf(join(this.binDir, 'initdb'), [...flags, '-D', 'data'], this.spawnOptions);
  }

  /** In place of `initialise`. The template must be shut down. */
  initialiseFrom(template: Cluster, withWal = true): void {
    this.giveDirectories();
    this.copyDirectory(template.dataDir, this.dataDir, withWal);
  }

  /** A copy of this cluster, which must be shut down, without its WAL. */
  copy(): Cluster {
    const twin = new Cluster(this.binDir, this.timeoutMs);
    for (const warning of this.accountedFor) twin.accountedFor.add(warning);
    twin.initialiseFrom(this, false);
    return twin;
  }

  /** While the server is down. With a library, its writes are recorded from its next start on. */
  record(library: JournalLibrary | undefined): void {
    this.recording?.close();
    this.journaling?.preload.remove();
    this.journaling = undefined;
    if (library === undefined) return;
    const recording = new Recording(this.dataDir, this.journalPath);
    this.giveToServer(this.journalPath);
    this.journaling = { recording, preload: library.install() };
  }

  /** Asks a standby to take over, as pg_ctl does. */
  promote(): void {
    writeFileSync(join(this.dataDir, 'promote'), '');
    this.postmaster.wake();
  }

  /** Resolves when the server takes connections, which is after any recovery. */
  async start(settings: readonly string[]): Promise<void> {
    const isFirst = this.latest === undefined;
    const socket = `unix_socket_directories="${this.address.host.replaceAll('"', '""')}"`;
    // The log's settings come first, so that they apply to a complaint about any other.
    const all = [...LOG_SETTINGS, ...settings, 'listen_addresses=', socket];
    const args = ['-p', String(PORT), ...all.flatMap((setting) => ['-c', setting])];
    const program = join(this.binDir, 'postgres');
    const env = {
      ...this.spawnOptions.env,
      ...this.journaling?.preload.environment(this.journalPath),
    };
    this.latest = new Postmaster(program, this.dataDir, args, { ...this.spawnOptions, env });
    await this.latest.ready(this.timeoutMs);
    // A preloaded library may warn as it is loaded, and will do so again at each recovery.
    if (isFirst) for (const warning of this.latest.log.takeWarnings()) this.accountFor(warning);
  }

  /** A clean shutdown, which loses nothing that a crash would, such as unlogged rows. */
  stop(): Promise<void> {
    return this.postmaster.stop(this.timeoutMs);
  }

  connect(
    settings: readonly string[],
    timeoutMs: number,
    otherwise: { database?: string; user?: string } = {},
  ): Promise<Connection> {
    return Connection.open({ ...this.address, ...otherwise }, settings, timeoutMs, {
      onWarning: this.accountFor,
      storeCopyData: async (bytes) => this.store(bytes),
      // What the server has logged before it answered is in the pipe, and is read in this turn.
      errorBeforeLast: () => setImmediate().then(() => this.postmaster.log.errorBeforeLast),
    });
  }

  async createTablespace(connection: Connection, name: string): Promise<void> {
    const path = join(this.socketDirectory.path, name);
    mkdirSync(path);
    this.giveToServer(path);
    await connection.run(`CREATE TABLESPACE ${name} LOCATION ${stringToSql(path)}`);
  }

  /** For recovery, the background processes, and a backend whose client is gone. */
  throwIfWarnedInLog(): void {
    const warnings = this.postmaster.log.takeWarnings();
    throwIfAny(warnings.filter((warning) => !this.accountedFor.has(warningKey(warning))));
  }

  async remove(): Promise<void> {
    await this.latest?.kill();
    this.record(undefined);
    this.socketDirectory.remove();
    this.directory.remove();
  }

  /** The path is relative to the data directory, so it is in ASCII whatever TMPDIR is. */
  private store(bytes: Uint8Array): string {
    const path = join(this.dataDir, COPY_INPUT);
    rmSync(path, { force: true });
    writeFileSync(path, bytes, { flag: 'wx' });
    this.giveToServer(path);
    return COPY_INPUT;
  }

  private giveDirectories(): void {
    for (const { path } of [this.directory, this.socketDirectory]) this.giveToServer(path);
  }

  /** A link is a tablespace's, which gets a directory of its own. */
  private copyDirectory(from: string, to: string, withWal: boolean): void {
    mkdirSync(to, { mode: 0o700 });
    this.giveToServer(to);
    for (const entry of readdirSync(from, { withFileTypes: true })) {
      const [source, target] = [join(from, entry.name), join(to, entry.name)];
      if (entry.isSymbolicLink()) {
        const tablespace = join(this.socketDirectory.path, entry.name);
        this.copyDirectory(source, tablespace, withWal);
        symlinkSync(tablespace, target);
      } else if (entry.isDirectory()) {
        this.copyDirectory(source, target, withWal);
      } else if (withWal || !WAL_SEGMENT.test(entry.name)) {
        copyFileSync(source, target);
        this.giveToServer(target);
      }
    }
  }

  giveToServer(path: string): void {
    const { uid, gid } = this.processOptions;
    if (uid !== undefined && gid !== undefined) chownSync(path, uid, gid);
  }
}
