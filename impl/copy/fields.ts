import type { CopyFormat } from '../../traces/binder/plan.js';

/** In `Fields.starts`, a field that is NULL. */
export const NULL_FIELD = -1;

/** One line's fields, as ranges of valid UTF-8 with no escapes left. Reused for each line. */
export class Fields {
  bytes: Buffer = Buffer.alloc(0);
  /** How many fields the line has. Ranges are kept only for as many as the COPY expects. */
  count = 0;
  /** Whether the line has no bytes at all. */
  isBlank = false;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  private readonly nullBytes: Buffer;

  constructor(expected: number, format: CopyFormat) {
    this.starts = new Int32Array(expected);
    this.ends = new Int32Array(expected);
    this.nullBytes = Buffer.from(format.nullText);
  }

  add(start: number, end: number): void {
    if (this.count < this.starts.length) {
      this.starts[this.count] = start;
      this.ends[this.count] = end;
    }
    this.count++;
  }

  /** NULL is recognised as it is written, before escapes are undone. */
  spellsNull(raw: Buffer, start: number, end: number): boolean {
    const { nullBytes } = this;
    if (end - start !== nullBytes.length) return false;
    for (let i = 0; i < nullBytes.length; i++) if (raw[start + i] !== nullBytes[i]) return false;
    return true;
  }
}
