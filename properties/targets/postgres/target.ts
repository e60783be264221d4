import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../../traces/errors.js';
import type { Statement } from '../../../traces/language/operation.js';
import type { Outcome } from '../../../traces/language/outcome.js';
import type { Settings } from '../../../traces/language/settings.js';
import { type Target, TargetUnavailable } from '../target.js';
import { Cluster } from './cluster.js';
import { serverConfiguration, sessionConfiguration } from './configuration.js';
import { Connection } from './connection.js';
import type { Installation } from './installation.js';
import { Sessions } from './sessions.js';

const STATEMENT_TIMEOUT_MS = 60_000;
/** For a start, and for an answer that even the statement timeout does not bring. */
const SERVER_TIMEOUT_MS = 90_000;

/** Dropped tables leave dead rows in the catalogs, and dropped functions leave plans in a session. */
const TRACES_PER_SWEEP = 50;

/** A real server of our own. One cluster serves trace after trace, until something goes wrong with it. */
export class PostgresTarget implements Target {
  readonly name = 'postgres';
  private cluster: Cluster | undefined;
  private configuration: Record<'server' | 'session', string[]> = { server: [], session: [] };
  private resets = 0;
  private readonly sessions = new Sessions(() =>
    Connection.open(this.running().address, this.configuration.session, SERVER_TIMEOUT_MS),
  );

  constructor(
    private readonly installation: Installation,
    private readonly statementTimeoutMs = STATEMENT_TIMEOUT_MS,
  ) {}

  get release(): number {
    return this.installation.release;
  }

  async reset(settings: Settings): Promise<void> {
    const { release } = this;
    const previous = this.configuration;
    this.configuration = {
      server: serverConfiguration(settings, release),
      session: sessionConfiguration(settings, release, this.statementTimeoutMs),
    };
    if (this.cluster === undefined) return this.create();
    try {
      await this.empty();
      if (!isDeepStrictEqual(previous.server, this.configuration.server)) await this.restart();
      else if (!isDeepStrictEqual(previous, this.configuration)) await this.sessions.close();
    } catch {
      // Whatever the last trace has done to the cluster is not this one's doing.
      await this.close();
      await this.create();
    }
  }

  execute(statement: Statement): Promise<Outcome> {
    return this.watching(() => this.sessions.execute(statement));
  }

  crash(): Promise<void> {
    return this.watching(() => this.restart());
  }

  async close(): Promise<void> {
    const { cluster } = this;
    this.cluster = undefined;
    await cluster?.remove();
    await this.sessions.close();
  }

  private async create(): Promise<void> {
    try {
      this.cluster = new Cluster(this.installation.binDir, SERVER_TIMEOUT_MS);
      this.cluster.initialise();
      await this.cluster.start(this.configuration.server);
      await this.sessions.rewind();
    } catch (cause) {
      const reason = [messageOf(cause), ...(this.cluster?.log ?? [])].join('; ');
      await this.close();
      throw new TargetUnavailable(`PostgreSQL did not start: ${reason}`, { cause });
    }
  }

  private async empty(): Promise<void> {
    const writer = await this.sessions.rewind();
    await writer.run('DROP SCHEMA public CASCADE; CREATE SCHEMA public');
    const isSweepDue = ++this.resets % TRACES_PER_SWEEP === 0;
    if (isSweepDue) await writer.run('VACUUM');
    // Recovery then replays one trace's WAL and no other's, so a finding repeats on a new cluster.
    await writer.run('CHECKPOINT');
    if (isSweepDue) await this.sessions.close();
  }

  private async restart(): Promise<void> {
    // The server goes first, or it would see its clients leave and roll back in good order.
    await this.running().kill();
    await this.sessions.close();
    await this.running().start(this.configuration.server);
  }

  /** After any failure the cluster is in doubt. It goes, and its log joins the finding. */
  private async watching<T>(work: () => Promise<T>): Promise<T> {
    const cluster = this.running();
    try {
      return await work();
    } catch (cause) {
      await this.close();
      if (cause instanceof InputError) throw cause;
      throw new Error([symptomOf(cause), ...cluster.log].join('\n'), { cause });
    }
  }

  private running(): Cluster {
    if (this.cluster === undefined) throw new Error('the server is not running');
    return this.cluster;
  }
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** How a client hears of a death is a matter of timing, which must not reach a signature. */
function symptomOf(error: unknown): string {
  const message = messageOf(error);
  const isLoss = /Connection terminated|not queryable|EPIPE|ECONNRESET|ECONNREFUSED/.test(message);
  return isLoss ? 'the server died' : message;
}
