/** A COPY whose data comes in parts, between which other connections work. */
import type pg from 'pg';
import { MESSAGE, write } from './copy.js';

/**
 * A server acknowledges no COPY data, and ignores a Flush that comes among it. These are more than a
 * local socket holds. So once they are written, it has read past the data, and is done with each line.
 */
const FLUSHES = Buffer.alloc(5 * 2 ** 18, Buffer.from('H\0\0\0\x04'));

/** The driver calls each `handle` method on the server's message of that name. */
export class OpenCopy implements pg.Submittable {
  /** Its count of rows. */
  readonly result: Promise<number>;
  hasFailed = false;
  /** Gives nothing if the COPY fails before it asks for data. */
  private readonly wire: Promise<pg.Connection | undefined>;
  private onStart!: (wire?: pg.Connection) => void;
  private onEnd!: (count: number) => void;
  private onError!: (error: Error) => void;
  private count = NaN;

  constructor(private readonly sql: string) {
    this.wire = new Promise((resolve) => (this.onStart = resolve));
    this.result = new Promise(
      (resolve, reject) => ([this.onEnd, this.onError] = [resolve, reject]),
    );
    // After a crash nobody asks for it.
    this.result.catch(() => {});
  }

  /** A server asks for data before it looks up the table's partitions, so even no data is waited for. */
  async send(bytes: Buffer): Promise<void> {
    const wire = await this.wire;
    if (wire === undefined) return;
    await write(wire, MESSAGE.copyData, bytes);
    await new Promise((written) => wire.stream.write(FLUSHES, written));
  }

  async end(bytes: Buffer): Promise<number> {
    const wire = await this.wire;
    if (wire && !this.hasFailed) {
      await write(wire, MESSAGE.copyData, bytes);
      await write(wire, MESSAGE.copyDone, Buffer.alloc(0));
    }
    return this.result;
  }

  /** The driver wraps this in what stops its timer. */
  callback(): void {}

  submit(wire: pg.Connection): void {
    wire.query(this.sql);
  }

  handleCopyInResponse(wire: pg.Connection): void {
    this.onStart(wire);
  }

  handleCommandComplete({ text }: { text: string }): void {
    if (text.startsWith('COPY ')) this.count = parseInt(text.slice('COPY '.length));
  }

  handleError(error: Error): void {
    this.hasFailed = true;
    this.callback();
    this.onStart();
    this.onError(error);
  }

  handleReadyForQuery(): void {
    this.callback();
    this.onEnd(this.count);
  }
}
