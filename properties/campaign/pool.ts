/**
 * `--jobs`: worker threads examine the traces, and this thread takes the results in order.
 *
 *   positions --dealt out--> job 0, job 1, … --> results in any order --> in order
 */
import { availableParallelism } from 'node:os';
import { deserialize } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { InputError } from '../../traces/errors.js';
import { atExit } from '../core/at-exit.js';
import { TargetUnavailable } from '../core/target.js';
import type { TargetFlags } from '../targets/subject.js';
import { unlessAborted } from '../triage/abort.js';
import type { Examined, Sampling } from './examine.js';
import type { Order, Reply, Setup } from './pool-worker.js';
import { WHOLE, indexAt } from './shard.js';

export const MAX_JOBS = 1024;

/** How far the jobs may run ahead of a slow trace or of shrinking. It bounds the results held. */
const LEAD_TRACES_PER_JOB = 128;
/** A job has its next trace in hand, so that it does not wait while this thread shrinks. */
const DEALT_PER_JOB = 2;
/** Longer than any clean-up allows itself. */
const CLEAN_UP_MS = 60_000;

/** With room for them, most of a trace's objects are gone before a collection has to move them. */
const resourceLimits = { maxYoungGenerationSizeMb: 192 };

export function jobsFor({
  target,
  crashCommand,
  schema,
  jobs,
}: TargetFlags & { jobs?: number }): number {
  // Our cores say nothing of what the user's server can bear, and an adapter's copies may share one
  // database, where each would empty the tables of the others and so blame the engine.
  // To lose power, each job holds its whole data directory in memory, and a user's schema may be large.
  if (jobs === undefined && schema !== undefined) return 1;
  if (jobs === undefined)
    return /^(postgres(ql)?:\/\/|exec:)/.test(target) ? 1 : availableParallelism();
  if (jobs > 1 && crashCommand !== undefined) {
    throw new InputError(
      '--jobs: with --crash-command, each job would kill the server of the others; use --jobs 1',
    );
  }
  return jobs;
}

interface Job {
  readonly worker: Worker;
  /** The positions that it has been dealt and has not answered, in order. */
  readonly dealt: number[];
  readonly busy: Setup['busy'];
  readonly ended: Promise<unknown>;
  isReady: boolean;
}

export class Pool {
  private readonly jobs: Job[];
  /** A trace that was given up has no result. */
  private readonly results = new Map<number, Examined | undefined>();
  private readonly end = new Float64Array(new SharedArrayBuffer(Float64Array.BYTES_PER_ELEMENT));
  /** Set if the target has processes, files or databases that would outlive a thread. */
  private readonly cancelAtExit: (() => void) | undefined;
  private next = 0;
  private limit = 0;
  /** The earliest trace that will never be examined, and why. */
  private trouble: { readonly position: number; readonly error: Error } | undefined;
  private wake = (): void => {};

  constructor(
    jobs: number,
    flags: TargetFlags,
    private readonly sampling: Sampling,
    private readonly signal: AbortSignal,
  ) {
    this.end[0] = Infinity;
    if (/^(postgres|exec:)/.test(flags.target)) this.cancelAtExit = atExit(() => this.abandon());
    this.jobs = Array.from({ length: jobs }, () => this.start(flags));
  }

  /** Resolves when every job has opened its subject. */
  async ready(): Promise<void> {
    await this.waitUntil(() => this.jobs.every(({ isReady }) => isReady), Infinity);
  }

  /**
   * The first so many traces, or those that end within the time. Once aborted, it gives what has
   * arrived, so as to lose no finding.
   */
  async *examined(traces: number, timeMs = Infinity): AsyncGenerator<Examined> {
    const { results, jobs } = this;
    this.end[0] = Date.now() + timeMs;
    for (let position = 0; position < traces; position++) {
      this.limit = Math.min(traces, position + jobs.length * LEAD_TRACES_PER_JOB);
      this.deal();
      await this.waitUntil(() => results.has(position), position);
      if (this.signal.aborted) break;
      const result = results.get(position);
      if (result === undefined) return;
      yield result;
      results.delete(position);
    }
    this.limit = 0;
    yield* [...results.values()].flatMap((each) => each ?? []).sort((a, b) => a.index - b.index);
  }

  async close(): Promise<void> {
    this.limit = 0;
    this.end[0] = 0;
    this.orderAll('close');
    // A thread with nothing outside it need not be waited for.
    if (this.cancelAtExit) await Promise.all(this.jobs.map(({ ended }) => ended));
    this.cancelAtExit?.();
    await Promise.all(this.jobs.map(({ worker }) => worker.terminate()));
  }

  private start(flags: TargetFlags): Job {
    const busy = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    const workerData: Setup = { flags, sampling: this.sampling, busy, end: this.end };
    const worker = new Worker(new URL('pool-worker.js', import.meta.url), {
      workerData,
      resourceLimits,
    });
    const ended = new Promise((resolve) => worker.on('exit', resolve));
    const job: Job = { worker, dealt: [], busy, ended, isReady: false };
    const died = (reason: string): void => {
      Atomics.store(busy, 0, 0);
      const index = indexAt(this.sampling.shard ?? WHOLE, job.dealt[0] ?? this.next);
      const when = job.isReady ? `in trace ${index}` : 'as it started';
      this.fail(job, new TargetUnavailable(`a worker died ${when}: ${reason}`));
    };
    worker.on('message', (reply: Reply) => this.receive(job, reply));
    worker.on('error', (error) => died(error.message));
    worker.on('exit', (code) => died(`it exited with code ${code}`));
    return job;
  }

  private deal(): void {
    for (let held = 0; held < DEALT_PER_JOB; held++) {
      for (const { worker, dealt } of this.jobs) {
        if (dealt.length !== held || this.next >= this.limit) continue;
        dealt.push(this.next);
        worker.postMessage(this.next++ satisfies Order);
      }
    }
  }

  private receive(job: Job, reply: Reply): void {
    if (reply === 'ready') {
      job.isReady = true;
    } else if (reply === 'givenUp') {
      this.results.set(job.dealt.shift()!, undefined);
    } else if ('message' in reply) {
      this.fail(job, new (reply.isBadInput ? InputError : TargetUnavailable)(reply.message));
    } else {
      const failure = reply.failure && deserialize(reply.failure);
      this.results.set(job.dealt.shift()!, { ...reply, failure });
      this.deal();
    }
    this.wake();
  }

  private fail({ dealt: [position = this.next] }: Job, error: Error): void {
    if (position < (this.trouble?.position ?? Infinity)) this.trouble = { position, error };
    this.wake();
  }

  /** An error waits for its trace's turn: one job would have stopped at an earlier failure. */
  private async waitUntil(isDone: () => boolean, position: number): Promise<void> {
    await unlessAborted(this.signal, async () => {
      while (!isDone()) {
        if (this.trouble && this.trouble.position <= position) throw this.trouble.error;
        await new Promise<void>((resolve) => (this.wake = resolve));
      }
    });
  }

  private orderAll(order: Order): void {
    for (const { worker } of this.jobs) worker.postMessage(order);
  }

  /** Only its own thread can clean up after a job, and the end of the process would not let it. */
  private abandon(): void {
    this.orderAll('exit');
    for (const { busy } of this.jobs) Atomics.wait(busy, 0, 1, CLEAN_UP_MS);
  }
}
