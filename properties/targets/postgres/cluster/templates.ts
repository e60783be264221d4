/** New clusters for one target. A copy takes a sixth of the time of initdb. */
import { Cluster } from './cluster.js';

export class Templates {
  /** By the flags of initdb. None has ever been started. */
  private readonly made = new Map<string, Cluster>();
  private isFirst = true;

  constructor(private readonly binDir: string) {}

  /** Most commands need one cluster only, so the first has no template. */
  async initialise(cluster: Cluster, flags: readonly string[]): Promise<void> {
    const { isFirst } = this;
    this.isFirst = false;
    if (isFirst) cluster.initialise(flags);
    else cluster.initialiseFrom(await this.templateFor(flags));
  }

  async remove(): Promise<void> {
    for (const template of this.made.values()) await template.remove();
    this.made.clear();
    this.isFirst = true;
  }

  private async templateFor(flags: readonly string[]): Promise<Cluster> {
    const key = flags.join(' ');
    const template = this.made.get(key) ?? new Cluster(this.binDir, 0);
    try {
      if (!this.made.has(key)) template.initialise(flags);
    } catch (error) {
      await template.remove();
      throw error;
    }
    this.made.set(key, template);
    return template;
  }
}
