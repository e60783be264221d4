/** The engine on real files. Each contender has such a process, for its own memory and compiled code. */
import { FileDisk } from '../../impl/disk/file-disk.js';
import { Engine } from '../../impl/engine.js';
import type { Statement } from '../../traces/language/operation.js';
import type { Outcome } from '../../traces/language/outcome.js';
import { explain } from '../cli/exit.js';
import type { Run } from './contender.js';
import type { Order, Reply } from './engine.js';

process.on('message', (order: Order) => {
  let reply: Reply;
  try {
    reply = { run: carryOut(order) };
  } catch (error) {
    reply = { failure: explain(error).message };
  }
  process.send!(reply);
});

function carryOut({ directory, settings, before, load, checks, after }: Order): Run {
  const engine = Engine.open(new FileDisk(directory), {
    'bulkcheck.keep_wal_bytes': 0,
    ...settings,
  });
  const execute = (statement: Statement): Outcome => {
    const outcome = engine.execute(statement);
    if (outcome.kind === 'error')
      throw new Error(`${statement.kind} fails with ${outcome.sqlstate}`);
    return outcome;
  };
  before.forEach(execute);
  execute({ kind: 'checkpoint' });

  const start = { ms: performance.now(), ...engine.walWritten() };
  load.forEach(execute);
  const seconds = (performance.now() - start.ms) / 1000;
  const wal = engine.walWritten();
  const peakMemoryBytes = process.resourceUsage().maxRSS * 1024;

  const answers = checks
    .map(execute)
    .flatMap((outcome) => (outcome.kind === 'rows' ? outcome.rows : []))
    .map((row) => row.join('|'));
  after.forEach(execute);
  engine.close();
  const written = { walBytes: wal.bytes - start.bytes, walRecords: wal.records - start.records };
  return { seconds, answers, ...written, peakMemoryBytes };
}
