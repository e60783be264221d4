/** Opens connections to the user's server. */
import { Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { InputError } from '../../../traces/errors.js';
import { Connection } from '../postgres/connection.js';
import { TargetUnavailable } from '../target.js';
import type { Endpoint } from './endpoint.js';

export const POLL_MS = 25;
/** For an answer that even the statement timeout does not bring. */
const GRACE_MS = 5000;
const NO_MATCHING_HBA_LINE = '28000';

export class Server {
  private readonly loggingIn = new Set<Socket>();

  /** Every connection bears `name`, by which the clean-up tells ours from the user's. */
  constructor(
    readonly endpoint: Endpoint,
    readonly name: string,
    readonly timeoutMs: number,
  ) {}

  async connect(database: string, settings: readonly string[] = []): Promise<Connection> {
    const { host, port, user, password, options, transports } = this.endpoint;
    const address = { host, port, user, password, options, database, application_name: this.name };
    const failures = [];
    for (const ssl of transports) {
      // The driver leaves its socket open when it gives up, which would keep our process alive.
      const socket = new Socket();
      this.loggingIn.add(socket);
      try {
        const config = { ...address, ssl, stream: () => socket };
        return await Connection.open(config, settings, this.timeoutMs + GRACE_MS);
      } catch (error) {
        socket.destroy();
        failures.push(error);
        if (!isAboutTransport(error)) break;
      } finally {
        this.loggingIn.delete(socket);
      }
    }
    throw failures.at(-1);
  }

  /** Waits while the server is down, starting or recovering. */
  async connectPatiently(database: string, settings?: readonly string[]): Promise<Connection> {
    const deadlineMs = performance.now() + this.timeoutMs;
    for (;;) {
      try {
        return await this.connect(database, settings);
      } catch (error) {
        if (!isPassing(error) || performance.now() > deadlineMs) throw error;
      }
      await setTimeout(POLL_MS);
    }
  }

  /** A backend that waits for a password is listed nowhere, yet DROP DATABASE waits for it. */
  abandonLogins(): void {
    for (const socket of this.loggingIn) socket.destroy();
  }

  /** For a failure outside any trace, which says nothing about conformance. */
  unavailable(what: string, cause: unknown): Error {
    if (cause instanceof InputError || cause instanceof TargetUnavailable) return cause;
    return new TargetUnavailable(`${this.endpoint.printable}: ${what}: ${reasonOf(cause)}`, {
      cause,
    });
  }
}

export function reasonOf(error: unknown): string {
  // A name with several addresses fails once for each, and has no message of its own.
  if (error instanceof AggregateError) return error.errors.map(reasonOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}

function isAboutTransport(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return error.code === NO_MATCHING_HBA_LINE;
  return /SSL|TLS|certificate/.test(reasonOf(error));
}

/** Anything but a refusal for good, since to repeat a wrong password may lock an account. */
function isPassing(error: unknown): boolean {
  return !(error instanceof pg.DatabaseError) || /^(08|53|57)/.test(error.code ?? '');
}
