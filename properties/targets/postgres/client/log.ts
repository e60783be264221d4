/**
 * Reads what a server of ours writes to stderr. Under `LOG_SETTINGS`, an entry looks like this:
 *
 *   > WARNING:  01000: relcache reference leak: relation "t" not closed
 *   > LOCATION:  PrintRelCacheLeakWarning, resowner.c:1234
 *
 * The mark, the SQLSTATE and the location are for us. A finding shows the entry without them.
 */
import { type Warning, isExpected } from './warnings.js';

/** Starts the lines of a client's session, as against those of the server's other processes. */
const SESSION_MARK = '> ';

export const LOG_SETTINGS = [
  'log_destination=stderr',
  'logging_collector=off',
  'lc_messages=C',
  `log_line_prefix=%q${SESSION_MARK}`,
  'log_min_messages=warning',
  'log_min_error_statement=fatal',
  'log_error_verbosity=verbose',
];

const LINES_KEPT = 40;
const MAX_LINE_LENGTH = 2000;

const ENTRY = /^(DEBUG|LOG|INFO|NOTICE|WARNING|ERROR|FATAL|PANIC): +(?:([0-9A-Z]{5}): )?(.*)/s;
const REST_OF_ENTRY = /^(\t|(DETAIL|HINT|QUERY|CONTEXT|LOCATION|STATEMENT|BACKTRACE): )/;
const CONTEXT = /^CONTEXT: {2}/;
const LOCATION = /^LOCATION: +(?:(\w+), )?/;
const READY = /^LOG: +database system is ready to accept (read.only )?connections$/;
/** SIGKILL is left out: it comes from outside, and mostly from us. */
const DEATH = /^(?:TRAP|PANIC):.*|(?<=^LOG: .*\(PID \d+\) was )terminated by signal (?!9\b).*/s;

/** An error that a session has survived. `where` is its CONTEXT. */
export interface SqlFailure {
  readonly code?: string;
  readonly message: string;
  readonly where?: string;
}

export class ServerLog {
  /** Whether the server has said that it takes connections. */
  isReady = false;
  private partial = '';
  private tail: string[] = [];
  /** The first line that tells of a death, and the first FATAL outside a session. No number of others pushes them out. */
  private deathLine: string | undefined;
  private fatalLine: string | undefined;
  private warnings: Warning[] = [];
  /** A warning whose routine is yet to come. */
  private unlocated: Warning | undefined;
  /** Traces provoke errors all the time, and the client hears each. */
  private isSkipping = false;
  /** The lines of the last two such errors. */
  private errors: string[][] = [];

  /** The last lines, after the one that tells of a death if that is older. */
  get lines(): string[] {
    const { deathLine, tail } = this;
    return deathLine === undefined || tail.includes(deathLine) ? [...tail] : [deathLine, ...tail];
  }

  /** The failed assertion, PANIC or signal that has ended a process. */
  get death(): string | undefined {
    return DEATH.exec(this.deathLine ?? '')?.[0].replace(/ +/g, ' ');
  }

  /** Why the server has not started. */
  get refusal(): string | undefined {
    return this.death ?? this.fatalLine?.replace(/ +/g, ' ');
  }

  /** A server logs an error before it sends it, so the log has one that could not be sent. */
  get errorBeforeLast(): SqlFailure | undefined {
    const fields =
      this.errors
        .at(-2)
        ?.join('\n')
        .split(/\n(?!\t)/) ?? [];
    const [first = '', ...others] = fields.map((field) => field.replaceAll('\n\t', '\n'));
    const [, , code, message] = ENTRY.exec(first) ?? [];
    const where = others.find((field) => CONTEXT.test(field))?.replace(CONTEXT, '');
    return message === undefined ? undefined : { code, message, where };
  }

  /** The unexpected ones since the last call, each with the first line of its message. */
  takeWarnings(): Warning[] {
    return this.warnings.splice(0);
  }

  clear(): void {
    this.tail = [];
    this.warnings = [];
    this.deathLine = this.fatalLine = undefined;
  }

  /** Only a line feed ends a line. The server indents what follows one in a trace's own text. */
  write(text: string): void {
    const lines = (this.partial + text).split('\n').map((line) => line.slice(0, MAX_LINE_LENGTH));
    this.partial = lines.pop()!;
    for (const line of lines) this.read(line);
  }

  private read(marked: string): void {
    const isOfSession = marked.startsWith(SESSION_MARK);
    const line = isOfSession ? marked.slice(SESSION_MARK.length) : marked;
    const [, severity, code, message = ''] = ENTRY.exec(line) ?? [];
    const location = LOCATION.exec(line);
    if (severity !== undefined || location) this.settleWarning(location?.[1]);
    if (severity !== undefined) {
      this.isSkipping = isOfSession && severity === 'ERROR';
      if (severity === 'WARNING') this.unlocated = { message, code };
      // Something other than the server's logger has written this one, and no location follows.
      if (code === undefined) this.settleWarning(undefined);
      if (this.isSkipping) this.errors = [...this.errors.slice(-1), [line]];
      else this.keep(`${severity}:  ${message}`);
    } else if (this.isSkipping && REST_OF_ENTRY.test(line)) {
      this.errors.at(-1)?.push(line);
    } else if (!location) {
      this.keep(line);
    }
    // A standby that is turned away during a recovery gets a FATAL too.
    if (severity === 'FATAL' && !isOfSession) this.fatalLine ??= `FATAL: ${message}`;
  }

  private settleWarning(routine: string | undefined): void {
    const warning = this.unlocated && { ...this.unlocated, routine };
    this.unlocated = undefined;
    if (warning && !isExpected(warning)) this.warnings.push(warning);
  }

  private keep(line: string): void {
    if (this.tail.push(line) > LINES_KEPT) this.tail.shift();
    if (DEATH.test(line)) this.deathLine ??= line;
    this.isReady ||= READY.test(line);
  }
}

/** Equal for a warning as a client hears it, and as the log has it. */
export function warningKey({ message }: Warning): string {
  return message.split('\n', 1)[0]!.slice(0, MAX_LINE_LENGTH / 2);
}
