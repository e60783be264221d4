import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import pg from 'pg';
import { InputError } from '../../../../traces/errors.js';
import type { OperationOf, Statement } from '../../../../traces/language/operation.js';
import type { Outcome } from '../../../../traces/language/outcome.js';
import { type Settings, witnessOf } from '../../../../traces/language/settings.js';
import type { Trace } from '../../../../traces/language/trace.js';
import { type Build, canRun } from '../../../checks/coverage.js';
import { FROZEN_LOAD } from '../../../checks/server/frozen-load.js';
import type { SimulatedTarget } from '../../../checks/crash/points.js';
import { type Progress, type StorageFault, nothingWitnessed } from '../../../core/check.js';
import { type ConfiguredSql, type InsertRecords, TargetUnavailable } from '../../../core/target.js';
import { messageOf } from '../../../core/text.js';
import type { Configuration } from '../../configuration/load.js';
import { DEFAULT_TIMEOUT_MS } from '../../subject.js';
import type { Connection, Sending } from '../client/connection.js';
import type { NameGuard } from '../client/foreign-names.js';
import { Sessions } from '../client/sessions.js';
import { FrozenLoads, checkStorage } from '../client/storage-check.js';
import type { Host } from '../schema/host.js';
import { Cluster } from './cluster.js';
import { lackedWalCompression, withWalCompressionOtherThan } from './features.js';
import { withWakeUps } from './wake-ups.js';
import { InsertCounter } from './insert-records.js';
import { type Installation, extensionsOf } from './installation.js';
import { interrupt } from './interrupt.js';
import type { JournalLibrary } from './power-loss/library.js';
import { lostWrites } from './power-loss/lost-writes.js';
import { ServerMachine } from './power-loss/machine.js';
import { setUpCluster } from './set-up.js';
import { type ClusterSettings, TRACE_SCHEMA, clusterSettings } from './settings.js';
import { Templates } from './templates.js';
import { Witnesses } from './witnesses.js';

/** However short the statement timeout is, a start or a set-up script gets this long. */
const MIN_START_TIMEOUT_MS = 30_000;
/** Dropped tables leave dead rows in the catalogs. */
const TRACES_PER_VACUUM = 50;

const TOO_MANY_CONNECTIONS = '53300';

interface Options {
  readonly timeoutMs?: number;
  readonly configuration?: Configuration;
  /** Whether to count WAL records. */
  readonly probed?: boolean;
  /** For traces that lose power. */
  readonly library?: JournalLibrary | undefined;
  /** Runs traces in `public` and lets them name anything, for a caller that checks no storage. */
  readonly inPublic?: boolean;
}

/** A real server of our own. One cluster serves trace after trace, until something goes wrong with it. */
export class PostgresTarget implements SimulatedTarget {
  readonly name = 'postgres';
  readonly release: number;
  readonly build: Build;
  readonly lackedWalCompression: string[];
  witnessed = nothingWitnessed();
  readonly machine = new ServerMachine({
    recording: () => this.running().recording!,
    reboot: (meanwhile) => this.reboot(this.running(), meanwhile),
    examine: (reads) => this.examine(reads),
  });
  private readonly witnesses: Witnesses;
  private readonly templates: Templates;
  private readonly counter: InsertCounter | undefined;
  private readonly frozenLoads = new FrozenLoads();
  private readonly sessions: Sessions;
  private readonly schema: string;
  private cluster: Cluster | undefined;
  private settings: ClusterSettings = { initdb: [], server: [], session: [], answerTimeoutMs: 0 };
  private guardNames: NameGuard | undefined;
  private cleanUps = 0;

  constructor(
    private readonly installation: Installation,
    private readonly options: Options = {},
  ) {
    const { configuration, probed, inPublic } = options;
    this.schema = inPublic ? 'public' : TRACE_SCHEMA;
    const heapTables = (configuration?.accessMethod ?? 'heap') === 'heap';
    this.release = installation.release;
    this.witnesses = new Witnesses(this.release);
    this.templates = new Templates(installation.binDir);
    this.build = { release: this.release, heapTables, hasExtension: extensionsOf(installation) };
    this.lackedWalCompression = lackedWalCompression(installation);
    this.counter = probed ? new InsertCounter() : undefined;
    const checksFreezing = canRun(FROZEN_LOAD, { meets: ['server'], build: this.build });
    this.sessions = new Sessions({
      schema: this.schema,
      connect: () => this.connect(),
      configuration,
      terms: this,
      observers: [
        ...(checksFreezing ? [this.frozenLoads] : []),
        ...(this.counter ? [this.counter] : []),
      ],
    });
  }

  get host(): Host {
    const { timeoutMs = DEFAULT_TIMEOUT_MS } = this.options;
    return {
      build: this.build,
      name: 'bulkcheck_schema',
      reset: (settings) => this.reset(settings),
      connect: (database = 'postgres', login) =>
        this.running().connect(
          [`statement_timeout=${Math.ceil(timeoutMs)}`],
          this.settings.answerTimeoutMs,
          {
            database,
            ...login,
          },
        ),
      monitored: (work) => this.monitored(work),
    };
  }

  get insertRecords(): InsertRecords | undefined {
    return this.counter?.counts;
  }

  get configuredSql(): readonly ConfiguredSql[] | undefined {
    return this.sessions.tableSql?.ran;
  }

  get evidence(): number | undefined {
    return this.sessions.tableSql?.evidence;
  }

  async reset(asked: Settings): Promise<void> {
    const settings = withWalCompressionOtherThan(this.lackedWalCompression, asked);
    const { timeoutMs = DEFAULT_TIMEOUT_MS, configuration } = this.options;
    const next = clusterSettings(settings, this.release, timeoutMs, this.schema, configuration);
    this.counter?.restart();
    this.sessions.tableSql?.startTrace(settings);
    this.frozenLoads.fault = undefined;
    this.witnessed = nothingWitnessed();
    if (!isDeepStrictEqual(this.settings.initdb, next.initdb)) await this.removeCluster();
    try {
      if (this.cluster) return await this.reuse(this.cluster, next);
    } catch (error) {
      // The last trace was cut short, and has left the cluster unfit. That is no finding of this one.
      await this.removeCluster();
      if (error instanceof TargetUnavailable) throw error;
    }
    this.settings = next;
    await this.create();
  }

  async execute(statement: Statement, sending?: Sending): Promise<Outcome> {
    this.refuseForeignNames(statement);
    return this.monitored(async () => {
      const connection = await this.sessions.connection();
      return withWakeUps(
        connection,
        statement,
        this.release,
        this.sessions.execute(statement, sending),
      );
    });
  }

  async interrupt(
    statement: Statement,
    { atCall }: OperationOf<'crash'>,
  ): Promise<Outcome | undefined> {
    if (atCall === undefined || statement.kind === 'connection') return this.execute(statement);
    if (this.running().recording) {
      return this.machine.interrupt(atCall, () => this.execute(statement));
    }
    if (this.sessions.isInCopy || 'leftOpen' in statement) return this.execute(statement);
    this.refuseForeignNames(statement);
    return this.monitored(({ postmaster }) =>
      interrupt(statement, atCall, postmaster, this.sessions, () => this.connect()),
    );
  }

  crash(crash: OperationOf<'crash'> = { kind: 'crash' }): Promise<void> {
    return this.monitored(async (cluster) => {
      if (cluster.recording) {
        this.witnessed.powerLosses += await this.machine.crash(crash);
      } else if (crash.promote && this.witnesses.hasStandby) {
        this.cluster = await this.witnesses.failOver(() => this.kill(cluster));
        await cluster.remove();
      } else {
        await this.reboot(cluster);
      }
      await this.sessions.dropOrphans();
      await this.attachWitness();
    });
  }

  async checkWitness(progress: Progress): Promise<StorageFault | undefined> {
    if (this.settings.witness === undefined) return undefined;
    return this.monitored(() => this.witnesses.check(progress));
  }

  async lostWrites(trace: Trace): Promise<string[]> {
    // The search for them needs the model's answers, which a user's schema lacks.
    if (witnessOf(trace.settings) !== 'powerLoss' || trace.schema) return [];
    return lostWrites(trace, this, async () => {
      const paths = 'SELECT pg_relation_filepath(oid), relname FROM pg_class';
      const rows = await (await this.sessions.connection()).rows(paths);
      return new Map(rows.map(([path, name]) => [String(path), String(name)]));
    });
  }

  /** Rolling back changes nothing that counts: a recovery leaves no transaction, and the end needs none. */
  checkStorage(when: 'recovered' | 'end'): Promise<StorageFault | undefined> {
    return this.monitored(async (cluster) => {
      const writer = await this.sessions.rollBack();
      // Before release 14, a slot makes pg_check_visible take rows for younger than VACUUM did.
      if (when === 'end') await this.witnesses.detach();
      const fault = this.frozenLoads.fault ?? (await checkStorage(writer));
      if (when === 'end') {
        await this.sessions.tableSql?.countEvidence(writer);
        await this.counter?.flush(writer);
        this.counter?.count(cluster.dataDir, this.release);
        if (fault === undefined) await this.cleanUp();
      }
      return fault;
    });
  }

  async close(): Promise<void> {
    await this.removeCluster();
    await this.templates.remove();
  }

  private async removeCluster(): Promise<void> {
    const { cluster } = this;
    this.cluster = undefined;
    this.machine.forget();
    await cluster?.remove();
    await this.witnesses.close();
    await this.sessions.close();
  }

  /** The server goes first, or it would see its clients leave and roll back in good order. */
  private async kill(cluster: Cluster): Promise<void> {
    await cluster.postmaster.kill();
    if (!this.machine.isOnSearchImage) this.throwIfFailed(cluster);
    this.counter?.count(cluster.dataDir, this.release);
    await this.sessions.close();
  }

  private async reboot(cluster: Cluster, meanwhile?: () => void): Promise<void> {
    await this.kill(cluster);
    meanwhile?.();
    await cluster.start(this.settings.server).catch((cause: unknown) => {
      throw new Error(`the server cannot recover: ${messageOf(cause)}`, { cause });
    });
  }

  /** What the runner does after a crash. A failure leaves the cluster, which the next image replaces. */
  private async examine(reads: readonly Statement[]): Promise<Outcome[]> {
    const writer = await this.sessions.connection();
    const answers = [];
    for (const read of reads) answers.push(await writer.execute(read));
    const fault = await checkStorage(writer);
    if (fault) throw new Error(fault.detail);
    await setImmediate();
    this.throwIfFailed(this.running());
    return answers;
  }

  private attachWitness(): Promise<void> {
    return this.witnesses.attach(this.settings, this.witnessed, () => this.connect());
  }

  /** Nothing in this cluster is private, so `eval` may look at what the set-up script has made. */
  private refuseForeignNames(statement: Statement): void {
    if (statement.kind === 'select' || this.options.inPublic) return;
    this.guardNames?.(statement);
  }

  private async connect(): Promise<Connection> {
    try {
      return await this.running().connect(this.settings.session, this.settings.answerTimeoutMs);
    } catch (cause) {
      if (!(cause instanceof pg.DatabaseError) || cause.code !== TOO_MANY_CONNECTIONS) throw cause;
      throw new InputError(`serverSettings: a trace needs more connections: ${cause.message}`);
    }
  }

  private async create(): Promise<void> {
    const timeoutMs = Math.max(this.settings.answerTimeoutMs, MIN_START_TIMEOUT_MS);
    try {
      const cluster = (this.cluster = new Cluster(this.installation.binDir, timeoutMs));
      await this.templates.initialise(cluster, this.settings.initdb);
      await cluster.start(this.settings.server);
      this.guardNames = await setUpCluster(
        cluster,
        this.build,
        this.options.configuration,
        timeoutMs,
      );
      if (this.settings.witness) await this.restart(cluster);
      await this.attachWitness();
      await this.sessions.rollBack();
      cluster.postmaster.log.clear();
    } catch (cause) {
      const reason = [messageOf(cause), ...(this.cluster?.logLines ?? [])].join('; ');
      await this.removeCluster();
      if (cause instanceof InputError) throw cause;
      throw new TargetUnavailable(`PostgreSQL did not start: ${reason}`, { cause });
    }
  }

  private async reuse(cluster: Cluster, next: ClusterSettings): Promise<void> {
    await this.machine.undoSearch();
    if (!this.sessions.isEmpty) await this.cleanUp();
    await this.sessions.close();
    const isReady =
      isDeepStrictEqual(this.settings.server, next.server) &&
      this.settings.witness === next.witness &&
      this.witnesses.hasStandby === (next.witness === 'standby');
    const wasMinimal = this.settings.server.includes('wal_level=minimal');
    this.settings = next;
    // A standby cannot start from files that were last written under minimal WAL.
    if (wasMinimal && next.witness === 'standby') {
      await cluster.stop();
      cluster.record(undefined);
      await cluster.start(next.server);
    }
    if (!isReady) await this.restart(cluster);
    cluster.recording?.writeBack();
    await this.attachWitness();
    cluster.postmaster.log.clear();
  }

  private async restart(cluster: Cluster): Promise<void> {
    const { settings, options } = this;
    await this.witnesses.close();
    await cluster.stop();
    cluster.record(settings.witness === 'powerLoss' ? options.library : undefined);
    await this.witnesses.startWith(cluster, settings);
  }

  private async cleanUp(): Promise<void> {
    await this.witnesses.detach();
    await this.sessions.dropRelations();
    const writer = await this.sessions.connection();
    if (++this.cleanUps % TRACES_PER_VACUUM === 0) await writer.run('VACUUM');
    // Recovery then replays one trace's WAL and no other's, so a finding repeats on a new cluster.
    await withWakeUps(writer, { kind: 'checkpoint' }, this.release, writer.run('CHECKPOINT'));
    this.sessions.throwIfWarned();
    await this.witnesses.awaitCleanUp();
    // Some leaks show only in the log, as a backend exits. Each must fall to its own trace.
    await this.sessions.close();
  }

  /** After any failure the cluster cannot be trusted. It is removed, and its log joins the finding. */
  private async monitored<T>(work: (cluster: Cluster) => Promise<T>): Promise<T> {
    const cluster = this.running();
    try {
      const result = await work(cluster);
      // What the server has logged before it answered is in the pipe, and is read in this turn.
      await setImmediate();
      this.throwIfFailed(this.running());
      return result;
    } catch (cause) {
      const failure = await (this.cluster ?? cluster).postmaster.diagnose(cause);
      await this.removeCluster();
      throw failure;
    }
  }

  private throwIfFailed(cluster: Cluster): void {
    cluster.postmaster.throwIfDead();
    this.sessions.throwIfWarned();
    cluster.throwIfWarnedInLog();
  }

  private running(): Cluster {
    if (this.cluster === undefined) throw new Error('the server is not running');
    return this.cluster;
  }
}
