/** Splits COPY's input into lines. The first line's ending fixes the style for the rest. */
import { SqlError } from '../traces/errors.js';
import { validUtf8End } from '../traces/values/characters.js';

/** Yields each line with one character for each byte. An error comes when its line is reached. */
export function* copyLines(bytes: Buffer): Generator<string> {
  const input = bytes.toString('latin1');
  const validEnd = validUtf8End(bytes, 0, bytes.length);
  const peek = (at: number): string => {
    if (at >= validEnd && validEnd < input.length) throw new SqlError('badEncoding');
    return input.charAt(at);
  };
  let style: string | undefined;
  /** Where the next line starts, given that one must end at `at`. */
  const afterEnding = (at: number): number => {
    const isPair = peek(at) === '\r' && style !== '\r' && style !== '\n' && peek(at + 1) === '\n';
    const ending = isPair ? '\r\n' : peek(at);
    style ??= ending;
    if (ending !== style || !/[\r\n]/.test(ending)) throw new SqlError('badCopyFormat');
    return at + ending.length;
  };

  let start = 0;
  let at = 0;
  for (let char = peek(at); char !== ''; char = peek(at)) {
    if (char === '\r' || char === '\n') {
      const next = afterEnding(at);
      yield input.slice(start, at);
      start = at = next;
    } else if (char === '\\' && peek(at + 1) === '.') {
      afterEnding(at + 2);
      break;
    } else {
      at += char === '\\' ? 2 : 1;
    }
  }
  if (at > start) yield input.slice(start, at);
}
