/** A script's lines. They stay bytes, since COPY data need not be text. */
import { ScriptFault } from './fault.js';

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const BYTE_ORDER_MARK = Buffer.from('\uFEFF');

export class Lines {
  /** The number of the line last taken, from 1. */
  number = 0;
  private readonly bytes: Buffer;
  private at: number;

  constructor(script: Buffer) {
    if (!script.includes(NEWLINE) && script.includes(RETURN)) {
      throw new ScriptFault(1, 'lines end in CR alone; psql needs LF or CRLF');
    }
    this.bytes = withUnixNewlines(script);
    this.at = this.bytes.subarray(0, 3).equals(BYTE_ORDER_MARK) ? 3 : 0;
  }

  /** The next line with its newline, one character a byte. */
  take(): string | undefined {
    const start = this.at;
    if (start === this.bytes.length) return undefined;
    this.at = this.bytes.indexOf(NEWLINE, start) + 1 || this.bytes.length;
    this.number++;
    return this.bytes.toString('latin1', start, this.at);
  }

  /** The lines up to a `\.` line or the end of the script. */
  takeCopyData(): Buffer {
    const start = this.at;
    for (;;) {
      const end = this.at;
      const line = this.take();
      if (line === undefined || /^\\\.\r?\n?$/.test(line)) return this.bytes.subarray(start, end);
      // psql would miss this ending, and send the rest of the script as data.
      if (/^[ \t]*\\\.[ \t]*\r?\n?$/.test(line)) {
        throw new ScriptFault(
          this.number,
          'the \\. that ends COPY data must have no spaces around it',
        );
      }
    }
  }
}

/** If every line ends in CRLF an editor put them there. If only some do, they may be data. */
function withUnixNewlines(script: Buffer): Buffer {
  for (let at = script.indexOf(NEWLINE); at >= 0; at = script.indexOf(NEWLINE, at + 1)) {
    if (script[at - 1] !== RETURN) return script;
  }
  return Buffer.from(script.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
}
