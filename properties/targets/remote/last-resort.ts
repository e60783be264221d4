/** A process that is ending cannot wait for a server, but it can wait for a child that does. */
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import * as t from 'io-ts';
import { record } from '../../../traces/language/codec.js';
import { atExit } from '../../at-exit.js';
import type { Server } from './server.js';

export const Orders = record({ url: t.string, name: t.string, timeoutMs: t.number });

/** Returns what calls it off. */
export function removeScratchAtExit(url: string, server: Server): () => void {
  const { name, timeoutMs } = server;
  const program = fileURLToPath(new URL('remover.js', import.meta.url));
  // On stdin, since anyone can read the arguments of a process.
  const input = JSON.stringify(Orders.encode({ url, name, timeoutMs }));
  const env = { ...process.env };
  return atExit(() => {
    server.abandonLogins();
    spawnSync(process.execPath, [program], { input, env, stdio: ['pipe', 'ignore', 'inherit'] });
  });
}
