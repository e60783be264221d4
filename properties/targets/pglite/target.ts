import { readInput } from '../../../traces/files/input.js';
import type { Statement } from '../../../traces/language/operation.js';
import type { Outcome } from '../../../traces/language/outcome.js';
import { copyToSql, statementToSql } from '../../../traces/sql/write.js';
import { type Target, TargetUnavailable } from '../target.js';
import { COPY_INPUT_PATH, type Request } from './requests.js';
import { ServerThread } from './thread.js';

const EMPTY_DATABASE = 'ROLLBACK; DROP SCHEMA public CASCADE; CREATE SCHEMA public';

/** Real PostgreSQL, embedded. It takes seconds to start, so one serves for as long as it lives. */
export class PgliteTarget implements Target {
  readonly name = 'pglite';
  private thread?: ServerThread;

  constructor(private readonly workerScript = new URL('./worker.js', import.meta.url)) {}

  async reset(): Promise<void> {
    if (await this.emptied()) return;
    await this.close();
    try {
      this.thread = await ServerThread.start(this.workerScript);
    } catch (cause) {
      throw new TargetUnavailable(`pglite did not start: ${String(cause)}`, { cause });
    }
  }

  async execute(statement: Statement): Promise<Outcome> {
    if (statement.kind !== 'copy') {
      return this.ask({ kind: 'query', sql: statementToSql(statement) });
    }
    const { data } = statement;
    const copyInput = data.kind === 'inline' ? data.bytes : readInput(data.path);
    const sql = copyToSql(statement, `'${COPY_INPUT_PATH}'`);
    return this.ask({ kind: 'query', sql, copyInput });
  }

  async crash(): Promise<void> {
    await this.ask({ kind: 'crash' });
  }

  async close(): Promise<void> {
    await this.thread?.stop();
    this.thread = undefined;
  }

  /** False if there is no server, or the last trace has left it unusable. */
  private emptied(): Promise<boolean> {
    return this.ask({ kind: 'query', sql: EMPTY_DATABASE }).then(
      (outcome) => outcome.kind === 'done',
      () => false,
    );
  }

  private async ask(request: Request): Promise<Outcome> {
    if (this.thread === undefined) throw new Error('pglite has not been started');
    return this.thread.ask(request);
  }
}
