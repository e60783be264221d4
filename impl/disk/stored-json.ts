import { isRight } from 'fp-ts/lib/Either.js';
import type * as t from 'io-ts';

const REMEMBERED_TEXTS = 256;
const MAX_REMEMBERED_LENGTH = 2 ** 16;

/**
 * A decoder of stored JSON, which gives `undefined` for a text that the codec rejects. A crash search
 * opens the same texts thousands of times, so it remembers them, and its results must stay unchanged.
 */
export function storedJson<A>(codec: t.Decoder<unknown, A>): (text: string) => A | undefined {
  const remembered = new Map<string, A>();
  return (text) => {
    const known = remembered.get(text);
    if (known !== undefined) return known;
    const decoded = codec.decode(parse(text));
    if (!isRight(decoded)) return undefined;
    if (remembered.size === REMEMBERED_TEXTS) remembered.clear();
    if (text.length <= MAX_REMEMBERED_LENGTH) remembered.set(text, decoded.right);
    return decoded.right;
  };
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
