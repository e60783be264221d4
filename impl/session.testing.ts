import type { Outcome } from '../traces/language/outcome.js';
import type { Settings } from '../traces/language/settings.js';
import { readScript } from '../traces/sql/read.js';
import { SimulatedDisk } from './disk/simulated-disk.js';
import { Engine } from './engine.js';
import type { LoadReport } from './load/report.js';

/** An engine on a simulated disk that takes SQL and answers in lines, as `psql -qAt` would. */
export class Session {
  readonly loads: LoadReport[] = [];
  disk = new SimulatedDisk();
  engine: Engine;

  constructor(private readonly settings: Settings = {}) {
    this.engine = this.open();
  }

  async run(sql: string, path = 'test.sql'): Promise<string[]> {
    const { trace } = await readScript(Buffer.from(sql), path);
    return trace.operations.flatMap((operation) => {
      if (operation.kind === 'timing') return [];
      if (operation.kind !== 'crash') return linesOf(this.engine.execute(operation));
      this.disk = this.disk.crash(operation.diskSeed);
      this.engine = this.open();
      return [];
    });
  }

  private open(): Engine {
    return Engine.open(this.disk, this.settings, (report) => this.loads.push(report));
  }
}

export function copy(target: string, lines: readonly (string | number)[], options = ''): string {
  return `COPY ${target} FROM STDIN ${options};\n${lines.map((line) => `${line}\n`).join('')}\\.\n`;
}

function linesOf(outcome: Outcome): string[] {
  if (outcome.kind === 'error') return [`ERROR:  ${outcome.sqlstate}`];
  return outcome.kind === 'rows' ? outcome.rows.map((row) => row.join('|')) : [];
}
