/** A second throwaway cluster, which streams from the first. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import type { Statement } from '../../../../traces/language/operation.js';
import type { Outcome } from '../../../../traces/language/outcome.js';
import { stringToSql } from '../../../../traces/sql/quote.js';
import { LOOPBACK } from '../../../../traces/sql/writer/provisions.js';
import type { Standby } from '../../../checks/witnesses/standby.js';
import type { StorageFault } from '../../../core/check.js';
import { messageOf } from '../../../core/text.js';
import type { Connection } from '../client/connection.js';
import { checkStorage, visibilityBits } from '../client/storage-check.js';
import type { Cluster } from './cluster.js';
import type { ClusterSettings } from './settings.js';

const STANDBY_SETTINGS = [
  'hot_standby=on',
  // Replay cancels a snapshot that is in its way, and does not wait for it.
  'max_standby_streaming_delay=0',
  'max_standby_archive_delay=0',
  'wal_retrieve_retry_interval=5ms',
  // Only a restartpoint removes old WAL.
  'max_wal_size=64MB',
];

const SERIALIZATION_FAILURE = '40001';
const CONFLICT = /^(40001|40P01|55P03)$/;
const POLL_MS = 1;

/**
 * The commit flushes all the WAL before it, whoever has written that. It is a page long, since some
 * releases wait for all of the page after a record that a crash has cut short, before they pass it over.
 */
const FLUSH = `
  SET synchronous_commit = on;
  SELECT pg_logical_emit_message(true, 'bulkcheck', repeat(' ', current_setting('wal_block_size')::int))`;

type Role = 'primary' | 'reader' | 'holder';

export class StandbyServer implements Standby {
  private readonly connections = new Map<Role, Connection>();

  /** `cluster` is a copy of `primary`, made while that was shut down. */
  constructor(
    private readonly primary: Cluster,
    readonly cluster: Cluster,
    public settings: ClusterSettings,
  ) {}

  /** The primary must be up, since the copy has no WAL of its own. */
  start(release: number): Promise<void> {
    const { cluster } = this;
    const { host, port, user } = this.primary.address;
    const source = `host='${host.replaceAll('\\', '\\\\')}' port=${port} user=${user}`;
    const settings = [...this.settings.server, ...STANDBY_SETTINGS];
    if (release >= 12) {
      writeFileSync(join(cluster.dataDir, 'standby.signal'), '');
      settings.push(`primary_conninfo=${source}`);
    } else {
      const quoted = source.replace(/['\\]/g, '\\$&');
      const text = `standby_mode = on\nprimary_conninfo = '${quoted}'\n`;
      writeFileSync(join(cluster.dataDir, 'recovery.conf'), text);
    }
    cluster.giveToServer(join(cluster.dataDir, release >= 12 ? 'standby.signal' : 'recovery.conf'));
    return cluster.start(settings);
  }

  async catchUp(): Promise<void> {
    const position = await (await this.session('primary')).value(FLUSH);
    await this.until(`pg_last_wal_replay_lsn() > '${position}'`, 'catch up');
  }

  read(statement: Statement): Promise<Outcome> {
    return this.monitored(async () => (await this.session('reader')).execute(statement));
  }

  holdSnapshot(): Promise<void> {
    return this.monitored(async () => {
      const hold = 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT; SAVEPOINT unlocked';
      const isRenewed = await this.unlessCancelled((old) =>
        old.run(`ROLLBACK; ${hold}`).then(() => true),
      );
      if (!isRenewed) await (await this.session('holder')).run(hold);
    });
  }

  readHeld(statement: Statement): Promise<Outcome | undefined> {
    return this.monitored(() =>
      this.unlessCancelled(async (holder) => {
        const outcome = await holder.execute(statement);
        await holder.run('ROLLBACK TO unlocked');
        const isCancelled = outcome.kind === 'error' && outcome.sqlstate === SERIALIZATION_FAILURE;
        return isCancelled ? undefined : outcome;
      }),
    );
  }

  async checkStorage(): Promise<StorageFault | undefined> {
    const justified = await visibilityBits(await this.session('primary'));
    return this.monitored(async () => {
      // An old snapshot would make rows look less visible than they are.
      await this.disconnect('holder');
      const reader = await this.session('reader');
      const detail = (await visibilityBits(reader)).find((bit) => !justified.includes(bit));
      if (detail === undefined) return checkStorage(reader);
      return { property: 'visibility-bit', detail: `${detail} on the standby alone` };
    });
  }

  /** Once the primary is down. */
  async promote(): Promise<void> {
    await this.disconnect('primary', 'holder');
    this.cluster.promote();
    await this.until('NOT pg_is_in_recovery()', 'take over');
    await this.disconnect('reader');
    await this.monitored(async () => {
      const writer = await this.session('reader');
      // A later recovery would otherwise replay the traces before this one.
      await writer.run('CHECKPOINT');
      const host = stringToSql(this.cluster.address.host);
      const servers = await writer.rows(
        `SELECT FROM pg_foreign_server WHERE srvname = '${LOOPBACK}'`,
      );
      if (servers.length > 0)
        await writer.run(`ALTER SERVER ${LOOPBACK} OPTIONS (SET host ${host})`);
    });
    await this.disconnect();
  }

  /** By default from both servers. */
  async disconnect(...roles: Role[]): Promise<void> {
    for (const [role, connection] of this.connections) {
      if (roles.length > 0 && !roles.includes(role)) continue;
      this.connections.delete(role);
      await connection.close();
    }
  }

  private async session(role: Role): Promise<Connection> {
    const { session, answerTimeoutMs } = this.settings;
    const server = role === 'primary' ? this.primary : this.cluster;
    const connection =
      this.connections.get(role) ?? (await server.connect(session, answerTimeoutMs));
    this.connections.set(role, connection);
    return connection;
  }

  /** Replay ends the session of an idle snapshot. Any other loss of it shows as the standby's death. */
  private async unlessCancelled<T>(
    work: (holder: Connection) => Promise<T>,
  ): Promise<T | undefined> {
    const holder = this.connections.get('holder');
    try {
      return holder && (await work(holder));
    } catch (error) {
      if (holder?.endedWith !== SERIALIZATION_FAILURE) throw error;
      await this.disconnect('holder');
      return undefined;
    }
  }

  private until(condition: string, what: string): Promise<void> {
    const deadlineMs = performance.now() + this.settings.answerTimeoutMs;
    return this.monitored(async () => {
      while (!(await this.holds(condition))) {
        if (performance.now() > deadlineMs) throw new Error(`it does not ${what}`);
        await setTimeout(POLL_MS);
      }
    });
  }

  /** Replay is under way, and may cancel the question or the login, or hold a lock that they need. */
  private async holds(condition: string): Promise<boolean> {
    try {
      return (await (await this.session('reader')).value(`SELECT ${condition}`)) === 't';
    } catch (error) {
      const code = error instanceof pg.DatabaseError ? error.code : undefined;
      if (!CONFLICT.test(code ?? this.connections.get('reader')?.endedWith ?? '')) throw error;
      await this.disconnect('reader');
      return false;
    }
  }

  private async monitored<T>(work: () => Promise<T>): Promise<T> {
    const { cluster } = this;
    try {
      const result = await work();
      cluster.postmaster.throwIfDead();
      cluster.throwIfWarnedInLog();
      return result;
    } catch (cause) {
      const failure = await cluster.postmaster.diagnose(cause);
      throw new Error(`on the standby, ${messageOf(failure)}`, { cause });
    }
  }
}
