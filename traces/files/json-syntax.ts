import { InputError } from '../errors.js';

export function parseJson(text: string, path: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    const offset = firstBadOffset(text);
    const lines = text.slice(0, offset).split('\n');
    const [found] = text.slice(offset, offset + 2);
    const what = found === undefined ? 'end of file' : JSON.stringify(found);
    const place = `${path}:${lines.length}:${lines.at(-1)!.length + 1}`;
    throw new InputError(`${place}: invalid JSON: unexpected ${what}`);
  }
}

/** `JSON.parse` gives no position for a stray token, so this bisects for the longest good prefix. */
function firstBadOffset(text: string): number {
  let good = 0;
  let bad = text.length + 1;
  while (bad - good > 1) {
    const middle = (good + bad) >>> 1;
    if (couldStartJson(text.slice(0, middle))) good = middle;
    else bad = middle;
  }
  return good;
}

function couldStartJson(prefix: string): boolean {
  try {
    JSON.parse(prefix);
    return true;
  } catch (error) {
    const endedEarly = new RegExp(`^SyntaxError: Unexpected end|at position ${prefix.length}\\b`);
    return endedEarly.test(String(error));
  }
}
