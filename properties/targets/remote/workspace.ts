/** The scratch schemas, and a connection of our own that looks after them between traces. */
import { setTimeout } from 'node:timers/promises';
import { InputError } from '../../../traces/errors.js';
import type { Connection } from '../postgres/connection.js';
import { runCrashCommand } from './crash-command.js';
import { type Schemas, endSessions, schemasOf } from './scratch.js';
import { POLL_MS, type Server } from './server.js';

/** A command that only sends a signal may return before the server has acted on it. */
const DEATH_TIMEOUT_MS = 10_000;

export class Workspace {
  readonly schemas: Schemas;
  /** An unlogged table of our own. It has a row until the server recovers from a crash. */
  readonly canary: string;
  private connection: Connection | undefined;

  constructor(
    readonly server: Server,
    readonly database: string,
    private readonly settings: readonly string[],
  ) {
    this.schemas = schemasOf(server);
    this.canary = `${server.name}_canary`;
  }

  /** With the user's schemas out of the search path, a trace has no name for their tables. */
  get sessionSettings(): string[] {
    const { traces, setUp } = this.schemas;
    const timeout = `statement_timeout=${Math.ceil(this.server.timeoutMs)}`;
    return [...this.settings, timeout, `search_path=${traces},${setUp}`];
  }

  async create(): Promise<Connection> {
    const { traces, setUp } = this.schemas;
    const keeper = await this.keeper();
    await keeper.run(`
      CREATE SCHEMA ${traces};
      CREATE SCHEMA ${setUp};
      CREATE UNLOGGED TABLE ${setUp}.${this.canary} ()`);
    return keeper;
  }

  async empty(): Promise<void> {
    const { traces } = this.schemas;
    await (await this.keeper()).run(`DROP SCHEMA ${traces} CASCADE; CREATE SCHEMA ${traces}`);
  }

  /** After anything that leaves our sessions in doubt. */
  async reconnect(): Promise<void> {
    await this.close();
    await endSessions(this.server, await this.keeper());
  }

  /** What a VACUUM of everything would take. A partitioned table stands for its leaves. */
  async tables(): Promise<string[]> {
    const tables = `
      SELECT relname FROM pg_class
      WHERE relnamespace = $1::regnamespace AND relkind IN ('r', 'm') ORDER BY oid`;
    const rows = await (await this.keeper()).rows(tables, [this.schemas.traces]);
    return rows.map(([name]) => name!);
  }

  /** Comes well before a crash, since a commit just before it could flush the trace's WAL. */
  async prepareForCrash(): Promise<void> {
    const { canary } = this;
    const insert = `INSERT INTO ${canary} SELECT WHERE NOT EXISTS (SELECT FROM ${canary})`;
    await (await this.keeper()).run(insert);
  }

  /** Any commit that has written WAL waits for all the WAL before it. */
  async flushWal(): Promise<void> {
    await (await this.keeper()).run(`COMMENT ON TABLE ${this.canary} IS 'made by bulkcheck'`);
  }

  /** A command that does not crash the server would make every crash look survived, or wrong. */
  async crash(command: string): Promise<void> {
    const witness = await this.keeper();
    await runCrashCommand(command, this.server.timeoutMs);
    const deadlineMs = performance.now() + Math.min(this.server.timeoutMs, DEATH_TIMEOUT_MS);
    while (await answers(witness)) {
      if (performance.now() > deadlineMs) {
        throw new InputError('--crash-command: it has ended, and the server has not stopped');
      }
      await setTimeout(POLL_MS);
    }
    await this.close();
    const keeper = await this.keeper();
    if ((await keeper.rows(`SELECT FROM ${this.canary}`)).length > 0) {
      throw new InputError(
        '--crash-command: the server kept an unlogged table, so it stopped in good order; ' +
          'stop it as pg_ctl does with -m immediate',
      );
    }
    await this.prepareForCrash();
  }

  async close(): Promise<void> {
    const { connection } = this;
    this.connection = undefined;
    await connection?.close();
  }

  private async keeper(): Promise<Connection> {
    const settings = [...this.sessionSettings, 'lock_timeout=0'];
    return (this.connection ??= await this.server.connectPatiently(this.database, settings));
  }
}

function answers(connection: Connection): Promise<boolean> {
  return connection.run('').then(
    () => true,
    () => false,
  );
}
