/** Calls on an adapter, one at a time. Once it breaks the protocol, it is killed and every call fails. */
import { isLeft } from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { createJSONRPCRequest, isJSONRPCResponse } from 'json-rpc-2.0';
import { codecProblem } from '../../../traces/files/problem.js';
import { abbreviated } from '../../report/text.js';
import { TargetUnavailable } from '../target.js';
import { Child } from './child.js';
import {
  ENGINE_FAILED,
  METHODS,
  type Method,
  type Params,
  type Result,
  RpcError,
} from './protocol.js';

const MAX_QUOTE_LENGTH = 200;
const MAX_TIMER_MS = 2 ** 31 - 1;
const EXIT_GRACE_MS = 2000;

export class Adapter {
  private readonly child: Child;
  private id = 0;
  /** Wakes the call in progress, with its reply unless there is trouble. */
  private waiting: ((reply?: Record<string, unknown>) => void) | undefined;
  /** The first thing that went wrong. It completes "the adapter …". */
  private trouble: string | undefined;

  constructor(
    private readonly command: string,
    private readonly timeoutMs: number,
  ) {
    this.child = new Child(command, {
      onLine: (line) => this.receive(line),
      onTrouble: (what) => this.giveUp(what),
    });
  }

  /** Rejects with `TargetUnavailable`, or with a plain error if the adapter blames its engine. */
  async call<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    if (method === 'reset' && !this.trouble) this.child.forgetStderr();
    const reply = await this.exchange(method, params);
    if (reply?.error) {
      this.throwIfEngineFailed(method, reply.error);
    } else if (reply) {
      const codec: t.Mixed = METHODS[method].result;
      const decoded = t.type({ result: codec }).decode(reply);
      if (!isLeft(decoded)) return decoded.right.result;
      this.giveUp(`gave a bad reply (${codecProblem(decoded.left)}): ${quote(reply.result)}`);
    }
    const request = 'sql' in params ? abbreviated(params.sql, MAX_QUOTE_LENGTH) : method;
    throw await this.unavailable(`asked for ${request}, the adapter ${this.trouble}`);
  }

  /** The verdict is in by now, so an adapter that shuts down badly changes nothing. */
  async close(): Promise<void> {
    await this.exchange('shutdown', {});
    await this.child.stop(EXIT_GRACE_MS);
  }

  /** The signal is sent before this returns. */
  kill(): Promise<void> {
    this.giveUp('was killed');
    return this.child.ended;
  }

  private async exchange(
    method: Method,
    params: object,
  ): Promise<Record<string, unknown> | undefined> {
    if (this.trouble) return undefined;
    const timer = setTimeout(
      () => this.giveUp(`gave no reply in ${this.timeoutMs / 1000} s (see --timeout)`),
      Math.min(this.timeoutMs, MAX_TIMER_MS),
    );
    const reply = await new Promise<Record<string, unknown> | undefined>((resolve) => {
      this.waiting = resolve;
      this.child.send(JSON.stringify(createJSONRPCRequest(++this.id, method, params)));
    });
    clearTimeout(timer);
    return reply;
  }

  private receive(line: string): void {
    if (this.trouble || line.trim() === '') return;
    const reply = parseReply(line);
    if (reply === undefined) {
      this.giveUp(`wrote a line that is no JSON-RPC 2.0 reply (logs go to stderr): ${quote(line)}`);
    } else if (this.waiting && reply.id === this.id) {
      this.waiting(reply);
      this.waiting = undefined;
    } else {
      this.giveUp(`replied to a request that is not open: ${quote(reply)}`);
    }
  }

  private throwIfEngineFailed(method: Method, error: unknown): void {
    if (RpcError.is(error) && error.code === ENGINE_FAILED && method !== 'initialize') {
      throw new Error([error.message, ...this.child.lastOfStderr].join('\n'));
    }
    this.giveUp(`replied with the error ${quote(error)}`);
  }

  private giveUp(what: string): void {
    this.trouble ??= what;
    this.child.kill();
    this.waiting?.();
    this.waiting = undefined;
  }

  private async unavailable(what: string): Promise<TargetUnavailable> {
    await this.child.ended;
    const lines = this.child.lastOfStderr;
    const stderr = lines.length > 0 ? `; its stderr ends: ${lines.join(' | ')}` : '';
    return new TargetUnavailable(`exec:${this.command}: ${what}${stderr}`);
  }
}

function parseReply(line: string): Record<string, unknown> | undefined {
  try {
    const json: unknown = JSON.parse(line.trim());
    return t.UnknownRecord.is(json) && isJSONRPCResponse(json) ? { ...json } : undefined;
  } catch {
    return undefined;
  }
}

function quote(value: unknown): string {
  return abbreviated(typeof value === 'string' ? value : JSON.stringify(value), MAX_QUOTE_LENGTH);
}
