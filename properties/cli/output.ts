import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { styleText } from 'node:util';
import { InputError } from '../../traces/errors.js';
import type { Paint } from '../report/terminal.js';

export interface Output {
  /** Tells a person something. Under `--json` it goes to stderr, to leave stdout to the object. */
  readonly say: (text: string) => void;
  /** Colours text for `say`, if that goes to a terminal and NO_COLOR is not set. */
  readonly paint: Paint;
  /** Prints the command's one object, if `--json` asks for it. */
  readonly result: (value: object) => void;
}

export function outputFor({ json }: { readonly json?: boolean }): Output {
  const stream = json ? process.stderr : process.stdout;
  return {
    say: (text) => stream.write(`${text}\n`),
    paint: (style, text) => styleText(style, text, { stream }),
    result: (value) => json && process.stdout.write(`${JSON.stringify(value, null, 2)}\n`),
  };
}

/** Returns what writes the file. A path that cannot be written is refused now, and not after the work. */
export function reportFile(flag: string, path: string): (text: string) => void {
  const attempt = (write: () => void): void => {
    try {
      write();
    } catch (cause) {
      const reason = cause instanceof Error ? cause.message : String(cause);
      throw new InputError(`${flag}: cannot write ${path} (${reason})`, { cause });
    }
  };
  attempt(() => {
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, '');
  });
  return (text) => attempt(() => writeFileSync(path, text));
}
