import type { PowerLoss } from './power-loss.js';
import type { SimulatedFile } from './simulated-file.js';

export type Entry = SimulatedFile | SimulatedDirectory;

/** A create links, a delete unlinks, and a rename does both at once. */
interface NameChange {
  readonly unlink?: string;
  readonly link?: readonly [name: string, entry: Entry];
}

/** Names, whose durability is separate from that of the contents they lead to. */
export class SimulatedDirectory {
  readonly entries = new Map<string, Entry>();
  private readonly synced = new Map<string, Entry>();
  private unsynced: NameChange[] = [];

  change(change: NameChange): void {
    apply(change, this.entries);
    this.unsynced.push(change);
  }

  sync(): void {
    for (const change of this.unsynced) apply(change, this.synced);
    this.unsynced = [];
  }

  after(loss: PowerLoss): SimulatedDirectory {
    const names = new Map(this.synced);
    for (const change of this.unsynced) if (loss.survives()) apply(change, names);
    const directory = new SimulatedDirectory();
    for (const [name, entry] of names) directory.change({ link: [name, entry.after(loss)] });
    directory.sync();
    return directory;
  }

  names(): string[] {
    return [...this.entries.keys()].sort();
  }

  describe(): string {
    const lines = this.names().map((name) => `${name}=${this.entries.get(name)?.describe()}`);
    return `{${lines.join('\n')}}`;
  }
}

function apply({ unlink, link }: NameChange, names: Map<string, Entry>): void {
  if (unlink !== undefined) names.delete(unlink);
  if (link !== undefined) names.set(...link);
}
