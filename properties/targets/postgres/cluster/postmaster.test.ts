import { existsSync, readFileSync, readdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { clusterIn, needsPostgres } from './server.testing.js';
import { started } from './target.testing.js';

describe('each failure has its log, and the next trace gets a live server', () => {
  needsPostgres();

  test('a death, a warning and a failed recovery', async () => {
    const { parent, target, reset, run, fileOf, backendPid } = await started();
    process.kill(await backendPid(), 'SIGSEGV');
    await expect(run('SELECT 1;')).rejects.toThrow(
      /^the server died: terminated by signal 11.*\nLOG: +server process/,
    );

    await reset({});
    await run('CREATE TABLE t AS SELECT 1 AS k; VACUUM t; CHECKPOINT;');
    const [map, heap] = [await fileOf('t', '_vm'), await fileOf('t')];
    // PD_ALL_VISIBLE is the only flag that the page has.
    writeFileSync(heap, readFileSync(heap).fill(0, 10, 12));
    expect(readFileSync(map)[24]).toBe(1);
    await target.crash();
    await expect(run('VACUUM t;')).rejects.toThrow(
      /^the server warns of damage: page is not marked/,
    );

    await reset({});
    const { directory } = clusterIn(parent);
    const wal = join(directory, 'data/pg_wal');
    for (const name of readdirSync(wal).filter((each) => /^\d/.test(each))) {
      truncateSync(join(wal, name));
    }
    await expect(target.crash()).rejects.toThrow(
      /^the server cannot recover: PANIC: could not locate a valid checkpoint.*\nLOG:/,
    );
    expect(existsSync(directory)).toBe(false);
    await target.close();
    expect(readdirSync(parent)).toEqual([]);
  });

  test('a statement that never ends, and a server that heeds no signal', async () => {
    const { parent, target, reset, run, backendPid } = await started({ timeoutMs: 500 });
    const endless = "SELECT max(md5(repeat('x', 9999999 + g))) FROM generate_series(1, 999999) g;";
    await expect(run(endless)).rejects.toThrow('the statement hangs');

    await reset({});
    for (const pid of [await backendPid(), clusterIn(parent).pid]) process.kill(pid, 'SIGSTOP');
    const { directory, pid } = clusterIn(parent);
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const failure = run('COPY t FROM STDIN;\n1\n\\.').catch((error: Error) => error.message);
    // One timer gives up on the answer, and the next on SIGQUIT.
    for (let timer = 0; timer < 2; timer++) {
      while (vi.getTimerCount() === 0) await setTimeout(1);
      vi.advanceTimersToNextTimer();
    }
    expect(await failure).toContain('the server hangs');
    expect(() => process.kill(pid, 0)).toThrow('ESRCH');
    expect(existsSync(directory)).toBe(false);
    await target.close();
    expect(readdirSync(parent)).toEqual([]);
  });
});
