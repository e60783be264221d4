import { PassThrough } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { OpenCopy } from './open-copy.js';

test.each(['', '1\n'])('a COPY is paused after %j only once the server reads', async (data) => {
  const stream = new PassThrough();
  const copy = new OpenCopy('COPY t FROM STDIN');
  copy.handleCopyInResponse({ stream });
  const sent = copy.send(Buffer.from(data)).then(() => 'paused');
  expect(await Promise.race([sent, setImmediate('waiting')])).toBe('waiting');
  stream.resume();
  expect(await sent).toBe('paused');
});
